// Command spf-loss estimates the energy, the paper's loss.
package main

import "github.com/spf-project/spf/pkg/stage/score"

func main() { score.Loss.Main() }
