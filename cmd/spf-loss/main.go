// Command spf-loss estimates the energy, the paper's loss.
package main

import "github.com/spf-project/spf/internal/cli/loss"

func main() { loss.Command.Main() }
