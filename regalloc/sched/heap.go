package sched

// A heap yields the node with the lowest key. It is typed, unlike container/heap,
// which would allocate for every push in the scheduler's innermost loop.
type heap []entry

type entry struct {
	key  int64
	node int32
}

// key orders by a, and then by b.
func key(a, b int32) int64 { return int64(a)<<32 + int64(b) }

func (h *heap) push(key int64, node int32) {
	*h = append(*h, entry{})
	s, i := *h, len(*h)-1
	for ; i > 0 && s[(i-1)/2].key > key; i = (i - 1) / 2 {
		s[i] = s[(i-1)/2]
	}
	s[i] = entry{key, node}
}

func (h *heap) pop() int32 {
	s := *h
	first, last := s[0].node, s[len(s)-1]
	*h = s[:len(s)-1]
	i := 0
	for child := 1; child < len(*h); i, child = child, 2*child+1 {
		if child+1 < len(*h) && s[child+1].key < s[child].key {
			child++
		}
		if s[child].key >= last.key {
			break
		}
		s[i] = s[child]
	}
	s[i] = last
	return first
}
