// Command spf-eval scores decisions against the exact optimum, beside the baselines.
package main

import "github.com/spf-project/spf/pkg/stage/score"

func main() { score.Eval.Main() }
