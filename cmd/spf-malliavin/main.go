// Spf-malliavin adds the derivatives of x and ξ by each earlier Brownian increment.
package main

import "github.com/spf-project/spf/pkg/stage/derive"

func main() { derive.Command.Main() }
