package train

import (
	"os"
	"strconv"
)

func knobf(name string, v float64) float64 {
	if s := os.Getenv("K_" + name); s != "" {
		v, _ = strconv.ParseFloat(s, 64)
	}
	return v
}
