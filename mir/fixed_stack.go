package mir

import "strconv"

// FixedOffsets returns the offset of each object under "fixedStack:", by its id.
// Those are the arguments on the stack, which llc numbers anew each time that it prints them.
func (f *Func) FixedOffsets() (map[int]int, error) {
	found := f.header.section("fixedStack")
	if found == nil {
		return nil, nil
	}
	s := *found // clones of f share their sections
	if err := f.decode(&s); err != nil {
		return nil, err
	}
	offsets := map[int]int{}
	for _, row := range s.value.Content {
		id, _ := strconv.Atoi(field(row, "id").Value)
		offsets[id], _ = strconv.Atoi(field(row, "offset").Value)
	}
	return offsets, nil
}
