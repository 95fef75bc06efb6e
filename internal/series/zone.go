package series

// localize returns the instants that a row's time may stand for in the format's zone.
func (s *scanner) localize(t instant, d date, line int) (early, late instant, err error) {
	switch {
	case s.zone == nil || d.zoned:
		return t, t, nil
	case d.universal:
		return t.in(s.zone), t.in(s.zone), nil
	}
	early, late, ok := t.readings(s.zone)
	if !ok {
		err = errorAt(s.name, line, "the clocks of %s skip %s; mend the line, or change process.zone", s.zone, t.label(true))
	}
	return early, late, err
}

// localizeAll puts the times of rows, which are in file order, in the format's zone.
func (s *scanner) localizeAll(rows []entry, dates []date) (err error) {
	var lates []instant // of the latest run of rows within a repeated hour
	for i := range rows {
		var late instant
		if rows[i].time, late, err = s.localize(rows[i].time, dates[i], int(rows[i].line)); err != nil {
			return err
		}
		if late != rows[i].time {
			lates = append(lates, late)
		} else if lates != nil {
			splitRepeatedHour(rows, i-len(lates), lates)
			lates = nil
		}
	}
	if lates != nil {
		splitRepeatedHour(rows, len(rows)-len(lates), lates)
	}
	return nil
}

// splitRepeatedHour gives the late readings to the second pass through a
// repeated hour, whose rows begin at start and hold their early readings. The
// neighbour that is nearest in time tells which way the file runs there.
func splitRepeatedHour(rows []entry, start int, lates []instant) {
	end := start + len(lates)
	var step int64 // to or from that neighbour, down the file
	for _, i := range []int{start, end} {
		if i > 0 && i < len(rows) {
			if gap := rows[i].time.wall().seconds - rows[i-1].time.wall().seconds; step == 0 || max(gap, -gap) < max(step, -step) {
				step = gap
			}
		}
	}
	var previous instant
	for n, secondPass := 0, false; n < len(lates); n++ {
		k := n
		if step < 0 {
			k = len(lates) - 1 - n
		}
		row := &rows[start+k]
		secondPass = secondPass || n > 0 && row.time.compare(previous) <= 0
		if previous = row.time; secondPass {
			row.time = lates[k]
		}
	}
}
