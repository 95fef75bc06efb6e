// Spf-gen writes a problem's scenarios, simulated or observed.
package main

import "github.com/spf-project/spf/internal/cli/gen"

func main() { gen.Command.Main() }
