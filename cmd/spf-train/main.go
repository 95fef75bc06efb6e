// Spf-train trains a follower on a problem, or on given scenarios.
package main

import "github.com/spf-project/spf/internal/cli/train"

func main() { train.Command.Main() }
