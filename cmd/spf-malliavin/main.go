// Spf-malliavin adds the derivatives of x and ξ by each earlier Brownian increment.
package main

import "github.com/spf-project/spf/internal/cli/malliavin"

func main() { malliavin.Command.Main() }
