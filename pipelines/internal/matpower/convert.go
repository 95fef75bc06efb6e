package matpower

import (
	_ "embed"
	"fmt"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/spf-project/spf/pipelines/internal/folder"
	"github.com/spf-project/spf/pkg/sparse"
)

//go:embed problem.toml.tmpl
var problemText string

const (
	degree   = math.Pi / 180
	fullTurn = 360 // an angle limit of so many degrees is none
)

// A draft is a network's problem, as its files are added.
type draft struct {
	*network
	files     folder.Files
	constants []string // the lines of that table
}

// Convert reads a case file, and returns the files of its problem, which is in per unit and radians.
func Convert(path string) (folder.Files, error) {
	text, err := os.ReadFile(path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return nil, err
	}
	fields, err := parse(path, string(text))
	if err != nil {
		return nil, err
	}
	n, err := newNetwork(path, fields)
	if err != nil {
		return nil, err
	}
	d := &draft{network: n, files: folder.Files{}}
	d.addBounds()
	d.addAdmittances()
	zones, cost := d.addLoads(), d.addCosts("c", "pg", n.active)
	if len(n.reactive) > 0 {
		cost += " + " + d.addCosts("cq", "qg", n.reactive)
	}
	values := map[string]any{"name": filepath.Base(path), "buses": len(n.buses), "gens": len(n.gens), "zones": zones, "cost": cost}
	values["limits"] = slices.Concat(d.addRates(), d.addAngles())
	values["constants"] = d.constants
	return d.files, d.files.Text(problemText, values)
}

func each(rows []row, value func(row) float64) []float64 {
	values := make([]float64, len(rows))
	for i, r := range rows {
		values[i] = value(r)
	}
	return values
}

func column(rows []row, at int, unit float64) []float64 {
	return each(rows, func(r row) float64 { return r.at(at) / unit })
}

func (d *draft) vector(name string, values []float64) {
	d.files.Dense(name, 1, values)
	d.constants = append(d.constants, fmt.Sprintf(`%s = "%[1]s.csv"`, name))
}

func (d *draft) matrix(name string, m *sparse.Matrix) {
	d.files.Sparse(name, m)
	d.constants = append(d.constants, fmt.Sprintf(`%s = "%[1]s.mtx"`, name))
}

// incidence picks, for each row, the bus that one of its columns names.
func (d *draft) incidence(rows []row, at int) *sparse.Matrix {
	return sparse.Selection(len(rows), len(d.buses), func(i int) int { return d.index[rows[i].at(at)] })
}

// addBounds bounds x = (vm, va, pg, qg). Each island's angles count from its first reference bus, or else from its first bus.
func (d *draft) addBounds() {
	least, most := slices.Repeat([]float64{math.Inf(-1)}, len(d.buses)), slices.Repeat([]float64{math.Inf(1)}, len(d.buses))
	for _, island := range d.islands() {
		fixed := slices.DeleteFunc(slices.Clone(island), func(i int) bool { return d.buses[i].at(busType) != referenceBus })
		if len(fixed) == 0 {
			fixed = island[:1]
		}
		for _, i := range fixed {
			least[i] = (d.buses[i].at(busVa) - d.buses[fixed[0]].at(busVa)) * degree
			most[i] = least[i]
		}
	}
	d.files.Dense("lower", 1, slices.Concat(column(d.buses, busVmin, 1), least, column(d.gens, genPmin, d.base), column(d.gens, genQmin, d.base)))
	d.files.Dense("upper", 1, slices.Concat(column(d.buses, busVmax, 1), most, column(d.gens, genPmax, d.base), column(d.gens, genQmax, d.base)))
}

// islands lists the buses of each connected part, in ascending order.
func (d *draft) islands() (islands [][]int) {
	g := simple.NewUndirectedGraph()
	for i := range d.buses {
		g.AddNode(simple.Node(i))
	}
	for _, r := range d.branches {
		if from, to := d.index[r.at(branchFrom)], d.index[r.at(branchTo)]; from != to {
			g.SetEdge(simple.Edge{F: simple.Node(from), T: simple.Node(to)})
		}
	}
	for _, nodes := range topo.ConnectedComponents(g) {
		var island []int
		for _, node := range nodes {
			island = append(island, int(node.ID()))
		}
		slices.Sort(island)
		islands = append(islands, island)
	}
	return islands
}

// addAdmittances adds each branch as a π section, behind a transformer of ratio N = tap·exp(i·shift) at its from end:
//
//	y = 1/(r + ix)    ytt = y + ib/2    yff = ytt/|N|²    yft = −y/N̄    ytf = −y/N
func (d *draft) addAdmittances() {
	d.matrix("From", d.incidence(d.branches, branchFrom))
	d.matrix("To", d.incidence(d.branches, branchTo))
	var g, b [4][]float64
	for _, r := range d.branches {
		y, tap := 1/complex(r.at(branchR), r.at(branchX)), r.at(branchTap)
		if tap == 0 { // a line
			tap = 1
		}
		ratio, ytt := cmplx.Rect(tap, r.at(branchShift)*degree), y+complex(0, r.at(branchB)/2)
		for i, v := range []complex128{ytt / complex(tap*tap, 0), -y / cmplx.Conj(ratio), -y / ratio, ytt} {
			g[i], b[i] = append(g[i], real(v)), append(b[i], imag(v))
		}
	}
	for i, ends := range []string{"ff", "ft", "tf", "tt"} {
		d.vector("g"+ends, g[i])
		d.vector("b"+ends, b[i])
	}
}

// addLoads adds what each bus takes and gives. Zones are runs of buses in the file's order, two more for each doubling of the buses.
func (d *draft) addLoads() (zones int) {
	buses := len(d.buses)
	zones = max(2*int(math.Round(math.Log2(float64(buses))))-6, 1)
	d.matrix("Gen", d.incidence(d.gens, genBus).T())
	d.matrix("Zone", sparse.Selection(buses, zones, func(i int) int { return i * zones / buses }))
	d.vector("pd", column(d.buses, busPd, d.base))
	d.vector("qd", column(d.buses, busQd, d.base))
	d.vector("gs", column(d.buses, busGs, d.base))
	d.vector("bs", column(d.buses, busBs, d.base))
	return zones
}

// addCosts adds a vector of coefficients for each power of the output, and returns the polynomial.
func (d *draft) addCosts(name, output string, costs []row) string {
	var terms []string
	for power := max(int(slices.Max(column(costs, costCount, 1)))-1, 1); power >= 0; power-- {
		d.vector(fmt.Sprint(name, power), each(costs, func(r row) float64 {
			if count := int(r.at(costCount)); power < count {
				return r.at(costFirst+count-1-power) * math.Pow(d.base, float64(power))
			}
			return 0
		}))
		factor := []string{"", "*" + output, fmt.Sprintf("*%s^%d", output, power)}[min(power, 2)]
		terms = append(terms, fmt.Sprint(name, power, factor))
	}
	return strings.Join(terms, " + ")
}

// pick returns the branches that have a limit. If some have none, it adds a matrix that picks the others, and returns it as a factor.
func (d *draft) pick(name string, limited func(row) bool) (branches []row, factor string) {
	var picked []int
	for i, r := range d.branches {
		if limited(r) {
			picked, branches = append(picked, i), append(branches, r)
		}
	}
	if len(picked) == 0 || len(picked) == len(d.branches) {
		return branches, ""
	}
	d.matrix(name, sparse.Selection(len(picked), len(d.branches), func(i int) int { return picked[i] }))
	return branches, name + "*"
}

// addRates returns the limits on apparent power. A rate of 0 is none.
func (d *draft) addRates() []string {
	rated, factor := d.pick("Rated", func(r row) bool { return r.at(branchRate) > 0 && !math.IsInf(r.at(branchRate), 1) })
	if len(rated) == 0 {
		return nil
	}
	d.vector("rate", column(rated, branchRate, d.base))
	return []string{fmt.Sprintf(`sent = "%s(pf^2 + qf^2) <= rate^2"`, factor), fmt.Sprintf(`received = "%s(pt^2 + qt^2) <= rate^2"`, factor)}
}

// addAngles returns the limits on the angle across a branch. Two zeros are none.
func (d *draft) addAngles() []string {
	limited, factor := d.pick("Limited", func(r row) bool {
		least, most := r.at(branchMin), r.at(branchMax)
		return (least != 0 || most != 0) && (least > -fullTurn || most < fullTurn)
	})
	if len(limited) == 0 {
		return nil
	}
	d.vector("least", each(limited, func(r row) float64 { return max(r.at(branchMin), -fullTurn) * degree }))
	d.vector("most", each(limited, func(r row) float64 { return min(r.at(branchMax), fullTurn) * degree }))
	return []string{fmt.Sprintf(`apart = "least <= %sangle <= most"`, factor)}
}
