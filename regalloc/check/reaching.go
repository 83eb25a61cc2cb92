package check

// A reachFinder finds the definition that reaches each read of one of BEFORE's locs.
type reachFinder struct {
	*checker
	loc      loc
	accesses []*access // those that concern loc
	blocks   []blockReach
	live     []int // the blocks where loc is live on entry
	changed  []int
}

// A blockReach is what a block knows about the current loc.
type blockReach struct {
	loc               loc
	last              *access // its last definition
	reaching          *access // on entry: the only definition, or several
	liveIn, pinnedOut bool
}

// several stands for more than one definition, or for none on some path.
var several = new(access)

// at returns what a block knows, forgetting what it knew about an earlier loc.
func (f *reachFinder) at(block int) *blockReach {
	b := &f.blocks[block]
	if b.loc != f.loc {
		*b = blockReach{loc: f.loc}
	}
	return b
}

// covers reports whether an access names the current loc.
func (f *reachFinder) covers(a *access) bool { return f.before.placeOf(a.in, a.op()).has(f.loc) }

// eachRead calls visit for each read of l that only one definition reaches, as its first result.
func (f *reachFinder) eachRead(l loc, all []access, visit func(read, def *access)) {
	f.start(l, all)
	f.findLive()
	f.propagate()
	var def *access
	for i, a := range f.accesses {
		if i == 0 || a.block != f.accesses[i-1].block {
			def = f.at(int(a.block)).reaching
		}
		if a.defines {
			def = a
		} else if def != nil && def != several && def.operand == 0 && f.covers(def) {
			visit(a, def)
		}
	}
}

// start picks the accesses that concern l, and notes them in their blocks.
func (f *reachFinder) start(l loc, all []access) {
	f.loc = l
	f.accesses = f.accesses[:0]
	f.live = f.live[:0]
	for i := range all {
		a := &all[i]
		if !f.covers(a) && (!a.defines || !f.ends(a.op(), l)) {
			continue
		}
		f.accesses = append(f.accesses, a)
		if a.defines {
			f.at(int(a.block)).last = a
		} else {
			f.markLive(int(a.block))
		}
	}
}

// markLive notes that the loc is live on entry to a block, unless the block has defined it.
func (f *reachFinder) markLive(block int) {
	b := f.at(block)
	if b.last == nil && !b.liveIn && f.reachable[block] {
		b.liveIn = true
		f.live = append(f.live, block)
	}
}

// findLive finds the other blocks where the loc is live on entry, and the definitions that border on them.
func (f *reachFinder) findLive() {
	for i := 0; i < len(f.live); i++ {
		for _, pred := range f.before.Blocks[f.live[i]].Preds {
			f.markLive(pred)
			if last := f.at(pred).last; last != nil {
				f.merge(f.live[i], last)
			}
		}
	}
	f.merge(0, several)
}

// propagate carries the reaching definitions through the blocks that have none of their own.
func (f *reachFinder) propagate() {
	for len(f.changed) > 0 {
		block := pop(&f.changed)
		b := f.at(block)
		if b.last != nil {
			continue
		}
		for _, succ := range f.before.Blocks[block].Succs {
			f.merge(succ, b.reaching)
		}
	}
}

func (f *reachFinder) merge(block int, def *access) {
	b := f.at(block)
	if !b.liveIn || b.reaching == def || b.reaching == several {
		return
	}
	if b.reaching != nil {
		def = several
	}
	b.reaching = def
	f.changed = append(f.changed, block)
}
