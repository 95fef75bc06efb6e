// Spf-sim runs a follower along scenarios, and adds its decisions.
package main

import "github.com/spf-project/spf/internal/cli/sim"

func main() { sim.Command.Main() }
