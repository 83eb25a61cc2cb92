package budget

import (
	"fmt"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// strangerShare is what a caller in another module is taken to allow of each
// bank: half the budget of a kernel with no attributes.
const strangerShare = 64

// An Inference holds the reasons for the attributes that Infer wrote.
type Inference struct {
	target *isa.Target
	patch  bool
	nodes  []*node
	byFunc map[*llvmir.Func]*node
	// pointer stands between each call through an unresolved pointer and each
	// function whose address is taken.
	pointer node
}

// Infer works out amdgpu-agpr-alloc and amdgpu-accum-offset for the functions
// that m defines, and sets them in m. A kernel and all that it calls share one
// split of the register file, so the need for AGPRs flows up to the kernel, and
// the split that the kernel chooses flows back down.
//
// selected, which may be nil, reports functions whose machine code already uses
// AGPRs in ways that their IR does not show. On a target with no unified file
// Infer changes nothing.
func Infer(t *isa.Target, m *llvmir.Module, opt Options, selected func(*llvmir.Func) bool) (*Inference, error) {
	in := &Inference{target: t, patch: opt.PatchRules, byFunc: make(map[*llvmir.Func]*node, len(m.Funcs))}
	if !t.Unified {
		return in, nil
	}
	for _, f := range m.Funcs {
		if !isIntrinsic(f) {
			in.byFunc[f] = &node{fn: f}
			in.nodes = append(in.nodes, in.byFunc[f])
		}
	}
	if err := in.spreadNeeds(selected); err != nil {
		return nil, err
	}
	if err := in.spreadSplits(Options{PatchRules: opt.PatchRules}); err != nil {
		return nil, err
	}
	for _, n := range in.nodes {
		if !n.fn.Declaration && !n.fn.IsEntry() {
			in.write(n)
		}
	}
	return in, nil
}

func isIntrinsic(f *llvmir.Func) bool { return strings.HasPrefix(f.Name, "llvm.") }

// spreadNeeds builds the call graph and carries each need up it. An unknown
// need is the largest of all.
func (in *Inference) spreadNeeds(selected func(*llvmir.Func) bool) error {
	promised := map[*node]bool{}
	var origins []*origin
	for _, n := range in.nodes {
		declared, err := agprAlloc.read(n.fn)
		if err != nil {
			return err
		}
		own := in.ownNeed(n)
		switch {
		case declared.present() && declared.first == 0:
			promised[n], own = true, origin{why: "is marked " + agprAlloc.with(declared)}
		case in.patch:
		case declared.present() && (declared.first > own.n || n.fn.Declaration):
			own = origin{n: declared.first, why: "is marked " + agprAlloc.with(declared)}
		case !declared.present() && selected != nil && selected(n.fn):
			own = origin{n: unbounded, why: "has machine code that uses AGPRs"}
		}
		if own.at = n; own.n != unbounded {
			own.n = min(own.n, in.target.Regs[isa.AGPR])
		}
		origins = append(origins, &own)
		if !in.patch && n.fn.AddressTaken() {
			in.pointer.callees = append(in.pointer.callees, n)
		}
	}
	spread(needFact, origins, func(n *node) bool { return !promised[n] })
	return nil
}

// ownNeed links n to its callees, and returns the AGPRs that its own body needs.
func (in *Inference) ownNeed(n *node) origin {
	own := origin{why: "uses no AGPRs"}
	raise := func(need int, why string) {
		if need > own.n {
			own = origin{n: need, why: why}
		}
	}
	if why := unseenCode(n.fn); why != "" {
		raise(unbounded, why)
	}
	body := n.fn.Body()
	for _, asm := range body.Asm {
		raise(min(asmNeed(asm), unbounded-1), "has inline asm that needs them")
	}
	for _, c := range body.Calls {
		switch {
		case c.Callee == nil:
			raise(unbounded, "calls through a pointer that may be anything")
			n.callees = append(n.callees, &in.pointer)
		case !isIntrinsic(c.Callee):
			callee := in.byFunc[c.Callee]
			n.callees, callee.callers = append(n.callees, callee), append(callee.callers, n)
		case c.Register != "":
			// To the patch a hint is an intrinsic like any other.
			ignored := in.patch && strings.HasPrefix(c.Callee.Name, "llvm.amdgcn.sched.")
			if bank, end, ok := namedRegister(c.Register); ok && bank == isa.AGPR && !ignored {
				raise(min(end, unbounded-1), "names "+c.Register+" in "+c.Callee.Name)
			}
		case c.TrapFunc || !strings.HasSuffix(c.Callee.Name, "trap") && isa.MayCallBack(c.Callee.Name):
			raise(unbounded, "calls "+c.Callee.Name+", which may run other code")
		}
	}
	return own
}

// unseenCode says why f's body is not all that will run, if it is not.
func unseenCode(f *llvmir.Func) string {
	switch {
	case f.Declaration:
		return "is only declared"
	case f.IsReplaceable():
		return "may be replaced at link time"
	}
	for _, sanitizer := range [...]string{"sanitize_address", "sanitize_memory", "sanitize_thread", "sanitize_hwaddress", "sanitize_memtag"} {
		if _, ok := f.Attr(sanitizer); ok {
			return "will call the runtime of " + sanitizer
		}
	}
	return ""
}

// spreadSplits lets each kernel split its file, and carries the splits down.
func (in *Inference) spreadSplits(opt Options) error {
	var origins [factKinds][]*origin
	for _, n := range in.nodes {
		if n.fn.IsEntry() && !n.fn.Declaration {
			offset, most, err := in.splitKernel(n, opt)
			if err != nil {
				return err
			}
			if offset != nil {
				origins[offsetFact] = append(origins[offsetFact], offset)
			}
			if most != nil {
				origins[mostFact] = append(origins[mostFact], most)
			}
		}
	}
	in.markExposed()
	called := func(n *node) bool { return !n.fn.IsEntry() }
	for _, kind := range []int{offsetFact, mostFact} {
		// Unknown callers only lower values, so first see who has one.
		spread(kind, origins[kind], called)
		for _, n := range in.nodes {
			if n.exposed != nil && n.facts[kind].origin != nil {
				origins[kind] = append(origins[kind], &origin{n, strangerShare, n.whyExposed()})
			}
		}
		in.forget(kind)
		spread(kind, origins[kind], called)
	}
	return nil
}

// forget clears one kind of fact, also from the node for unresolved pointers.
func (in *Inference) forget(kind int) {
	for _, n := range in.nodes {
		n.facts[kind] = fact{}
	}
	in.pointer.facts[kind] = fact{}
}

// splitKernel writes a kernel's attributes, and returns what it allows its callees.
func (in *Inference) splitKernel(n *node, opt Options) (offset, most *origin, err error) {
	r, err := newRequest(in.target, n.fn, opt)
	if err != nil {
		return nil, nil, err
	}
	total := r.solve().vector
	if need, known := n.value(needFact); known {
		why := fmt.Sprintf("needs %d of its %d vector registers as AGPRs", need, total)
		offset, most = &origin{n, total - min(total, need), why}, &origin{n, need, why}
		n.set(accumOffset, one(offset.n))
		in.setNeed(n)
		return offset, most, nil
	}
	why := fmt.Sprintf("has an unknown need, and %d vector registers", total)
	if total/2 != strangerShare {
		offset = &origin{n, total / 2, why}
		r.attrs[accumOffset] = one(offset.n)
		n.set(accumOffset, one(offset.n))
	}
	if !in.patch {
		// The patch passes on little or nothing here, so a callee shared with
		// another kernel could use registers that this one does not have.
		has := r.solve().max
		offset, most = &origin{n, has[isa.VGPR], why}, &origin{n, has[isa.AGPR], why}
	}
	return offset, most, nil
}

// markExposed finds the functions that may have callers we cannot see. The patch
// stops at those that such callers can name; what they call is exposed as well.
func (in *Inference) markExposed() {
	var queue []*node
	for _, n := range in.nodes {
		if !n.fn.IsEntry() && (!n.fn.IsLocal() || n.fn.AddressTaken()) {
			n.exposed, queue = n, append(queue, n)
		}
	}
	for ; len(queue) > 0 && !in.patch; queue = queue[1:] {
		for _, callee := range queue[0].callees {
			if callee.exposed == nil && !callee.fn.IsEntry() {
				callee.exposed, queue = queue[0].exposed, append(queue, callee)
			}
		}
	}
}

func (n *node) whyExposed() string {
	switch {
	case n.exposed != n:
		return "may have unknown callers, through " + n.exposed.name()
	case n.fn.IsLocal():
		return "has its address taken, so it may have unknown callers"
	}
	return "is visible to other modules, so it may have unknown callers"
}

func (n *node) set(a attr, v value) { n.fn.Module().SetAttr(n.fn, attrSyntax[a].key, v.String()) }

// write sets the attributes of a function that is not a kernel.
func (in *Inference) write(n *node) {
	if offset, ok := n.value(offsetFact); ok {
		n.set(accumOffset, one(offset))
	}
	need, known := n.value(needFact)
	if most, ok := n.value(mostFact); ok && known {
		n.set(agprAlloc, two(need, most))
	} else {
		in.setNeed(n)
	}
}

// setNeed writes a known need. The patch keeps any value that the function
// states itself; the default raises one that is too low.
func (in *Inference) setNeed(n *node) {
	stated, _ := agprAlloc.read(n.fn) // spreadNeeds has reported a bad one
	switch need, known := n.value(needFact); {
	case !known:
	case !stated.present():
		n.set(agprAlloc, one(need))
	case !in.patch && need > stated.first:
		n.set(agprAlloc, value{stated.count, need, max(need, stated.second)})
	}
}
