package series

import (
	"fmt"
	"slices"
)

// Arrange puts the rows and the columns in the order of a list of names,
// wherever their labels are those names in another order.
func (m *Matrix) Arrange(lists ...[]string) error {
	rows, err := m.permutation("rows", m.rowLabels, lists)
	if err != nil {
		return err
	}
	columns, err := m.permutation("columns", m.columnLabels, lists)
	if err != nil {
		return err
	}
	// The other side of a covariance would have to move too, but not that of loadings.
	if square := len(m.Rows) == len(m.Rows[0]); square && (rows == nil) != (columns == nil) && !slices.IsSorted(slices.Concat(rows, columns)) {
		return fmt.Errorf("%s: its labels are the problem's names in another order, and only one side has them; put the file in the problem's order, or label both rows and columns", m.file)
	}
	m.Rows, m.rowLabels, m.columnLabels = permute(m.Rows, rows), permute(m.rowLabels, rows), permute(m.columnLabels, columns)
	for i, row := range m.Rows {
		m.Rows[i] = permute(row, columns)
	}
	return nil
}

// permutation returns the place of each name among the labels, or nil if they are no list of names.
func (m *Matrix) permutation(side string, labels []string, lists [][]string) ([]int, error) {
	places := map[string]int{}
	for at, label := range labels {
		places[foldName(label)] = at
	}
	var found [][]int
	var astray string // a name that is out of its place, among labels that are not all names
	for _, names := range lists {
		if len(names) != len(labels) || len(labels) == 0 {
			continue
		}
		var order []int
		for i, name := range names {
			if at, ok := places[foldName(name)]; ok {
				if order = append(order, at); at != i {
					astray = name
				}
			}
		}
		switch {
		case len(order) < len(names) || len(places) < len(labels):
		case slices.IsSorted(order):
			return order, nil
		default:
			found = append(found, order)
		}
	}
	switch found = slices.CompactFunc(found, slices.Equal); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, fmt.Errorf("%s: its %s, %s, name the elements of both x and xi, whose orders differ; put them in the order that is meant", m.file, side, quoteAll(labels))
	case astray != "":
		return nil, fmt.Errorf("%s: its %s are %s: %q is not where the problem has it, and not all are the problem's names; mend the labels", m.file, side, quoteAll(labels), astray)
	}
	return nil, nil
}

func permute[T any](items []T, order []int) []T {
	if order == nil {
		return items
	}
	moved := make([]T, len(order))
	for i, from := range order {
		moved[i] = items[from]
	}
	return moved
}
