// Command spf-eval scores decisions against the exact optimum, beside the baselines.
package main

import "github.com/spf-project/spf/internal/cli/eval"

func main() { eval.Command.Main() }
