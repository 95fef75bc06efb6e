package matpower

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The columns of mpc.bus, mpc.gen, mpc.branch, mpc.gencost and mpc.dcline that count here.
const (
	busID, busType, busPd, busQd, busGs, busBs, busVa, busVmax, busVmin = 0, 1, 2, 3, 4, 5, 8, 11, 12

	genBus, genQmax, genQmin, genStatus, genPmax, genPmin, genPc1, genPc2 = 0, 3, 4, 7, 8, 9, 10, 11

	branchFrom, branchTo, branchR, branchX, branchB, branchRate = 0, 1, 2, 3, 4, 5
	branchTap, branchShift, branchStatus, branchMin, branchMax  = 8, 9, 10, 11, 12

	costModel, costCount, costFirst = 0, 3, 4

	dclineStatus = 2
)

// Values of busType and costModel.
const (
	referenceBus, isolatedBus = 3, 4
	polynomial                = 2
)

// unstated names the fields that change the optimum, and that the problem has no place for.
var unstated = map[string]string{
	"A": "constraints of its own", "N": "costs of its own", "if": "interface limits", "reserves": "reserves", "softlims": "soft limits",
	"storage": "storage", "switch": "switches", "dcbus": "a DC grid", "busdc": "a DC grid", "bus3p": "three-phase buses",
}

// A network is the part of a case that is in service.
type network struct {
	base                  float64 // MVA
	buses, gens, branches []row
	active, reactive      []row           // each generator's costs; reactive may be empty
	index                 map[float64]int // of each bus in buses, by its number; −1 if it is isolated
}

func newNetwork(file string, fields map[string]field) (*network, error) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		part, _, _ := strings.Cut(name, ".")
		if f := fields[name]; unstated[part] != "" && strings.Trim(f.text, "[] \t\n") != "" {
			return nil, fmt.Errorf("%s:%d: mpc.%s gives the case %s, which the problem cannot state; remove it", file, f.line, name, unstated[part])
		}
	}
	tables := map[string][]row{}
	for _, table := range []struct {
		name    string
		columns int
		limits  []int
	}{
		{"baseMVA", 1, nil}, {"bus", busVmin + 1, []int{busVmax}}, {"gen", genPmin + 1, []int{genQmax, genQmin, genPmax, genPmin}},
		{"branch", branchStatus + 1, []int{branchRate, branchRate + 1, branchRate + 2}}, {"gencost", costFirst, nil}, {"dcline", dclineStatus + 1, nil},
	} {
		rows, err := fields[table.name].rows(table.name, table.columns, table.limits)
		if err != nil {
			return nil, err
		}
		if tables[table.name] = rows; len(rows) == 0 && table.name != "dcline" {
			return nil, fmt.Errorf("%s has no mpc.%s; optimal power flow needs baseMVA, bus, gen, branch and gencost", file, table.name)
		}
	}
	for _, r := range tables["dcline"] {
		if r.at(dclineStatus) > 0 {
			return nil, r.errorf("the problem cannot state a DC line; set its status to 0, or put a generator at each end")
		}
	}
	n := &network{base: tables["baseMVA"][0].at(0), index: map[float64]int{}}
	if n.base <= 0 {
		return nil, tables["baseMVA"][0].errorf("mpc.baseMVA must be positive")
	}
	if err := n.addBuses(tables["bus"]); err != nil {
		return nil, err
	}
	if err := n.addGenerators(tables["gen"], tables["gencost"]); err != nil {
		return nil, err
	}
	if err := n.addBranches(tables["branch"]); err != nil {
		return nil, err
	}
	if len(n.gens) == 0 || len(n.branches) == 0 {
		return nil, fmt.Errorf("%s has %d generators and %d branches in service; it needs one of each", file, len(n.gens), len(n.branches))
	}
	return n, nil
}

func (n *network) addBuses(buses []row) error {
	for _, r := range buses {
		id := r.at(busID)
		switch _, repeated := n.index[id]; {
		case repeated:
			return r.errorf("there is a bus %v already; give each its own number", id)
		case r.at(busType) == isolatedBus:
			n.index[id] = -1
		case r.at(busVmin) > r.at(busVmax):
			return r.errorf("bus %v has Vmin above Vmax; the columns are Vmax, then Vmin", id)
		default:
			n.index[id], n.buses = len(n.buses), append(n.buses, r)
		}
	}
	return nil
}

// inService reports whether a generator or a branch is switched on, and at no isolated bus.
func (n *network) inService(r row, status int, ends ...int) (bool, error) {
	on := r.at(status) > 0
	for _, end := range ends {
		i, known := n.index[r.at(end)]
		if !known {
			return false, r.errorf("mpc.bus has no bus %v; add it, or correct the number", r.at(end))
		}
		on = on && i >= 0
	}
	return on, nil
}

func (n *network) addGenerators(gens, costs []row) error {
	if len(costs) != len(gens) && len(costs) != 2*len(gens) {
		return costs[0].errorf("mpc.gencost has %d rows for %d generators; give each one row, or two with reactive costs", len(costs), len(gens))
	}
	for i, r := range gens {
		switch on, err := n.inService(r, genStatus, genBus); {
		case err != nil:
			return err
		case !on:
			continue
		case r.at(genPmin) > r.at(genPmax) || r.at(genQmin) > r.at(genQmax):
			return r.errorf("the generator's least power is above its most; the columns are Qmax, Qmin and Pmax, Pmin")
		case r.at(genPc1) != r.at(genPc2):
			return r.errorf("the problem cannot state a capability curve; set Pc1 and Pc2 to 0")
		case r.at(genPmin) < 0 && r.at(genPmax) == 0 && (r.at(genQmin) == 0) != (r.at(genQmax) == 0):
			return r.errorf("the problem cannot state a dispatchable load with a fixed power factor; move it to the bus's Pd and Qd")
		}
		if n.gens, n.active = append(n.gens, r), append(n.active, costs[i]); len(costs) > len(gens) {
			n.reactive = append(n.reactive, costs[len(gens)+i])
		}
	}
	for _, r := range slices.Concat(n.active, n.reactive) {
		switch count := r.at(costCount); {
		case r.at(costModel) != polynomial:
			return r.errorf("the cost has model %v, and the problem states only polynomials, model 2; fit one to it", r.at(costModel))
		case count < 0 || count != float64(int(count)) || count > float64(len(r.cells)-costFirst):
			return r.errorf("the cost says that it has %v coefficients, and the row holds %d", count, len(r.cells)-costFirst)
		}
	}
	return nil
}

func (n *network) addBranches(branches []row) error {
	for _, r := range branches {
		switch on, err := n.inService(r, branchStatus, branchFrom, branchTo); {
		case err != nil:
			return err
		case !on:
		case r.at(branchR) == 0 && r.at(branchX) == 0:
			return r.errorf("the branch has no impedance; give it a small x, or merge its buses")
		case r.at(branchMin) > r.at(branchMax):
			return r.errorf("the branch has angmin above angmax; exchange them")
		default:
			n.branches = append(n.branches, r)
		}
	}
	return nil
}
