package regalloc

func (s *scan) recolor() {}
