package train

import (
	"testing"

	"github.com/spf-project/spf/internal/problemfile"
	"github.com/spf-project/spf/internal/testenv"
)

// BenchmarkEpisode times one gradient step, with the optimiser's.
func BenchmarkEpisode(b *testing.B) {
	for _, name := range []string{"logistic", "least-squares-50", "logistic-20", "logistic-100"} {
		for _, run := range [][2]string{{"spf", Both}, {"spf", Objective}, {"paper", Energy}, {"adjoint", Objective}, {"pdm", Objective}} {
			b.Run(name+"/"+run[0]+"-"+run[1], func(b *testing.B) {
				p, err := problemfile.Load(testenv.Shared(b, "problems/"+name+".toml"))
				if err != nil {
					b.Fatal(err)
				}
				settings, _ := Defaults(run[0])
				settings.Loss, settings.Episodes = run[1], 100_000
				t, err := newTrainer(newBudget(b.Context(), Options{}), p, Options{Settings: withFollower(p, settings)})
				if err != nil {
					b.Fatal(err)
				}
				for ; b.Loop(); t.Episode++ {
					if err := t.descend(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
