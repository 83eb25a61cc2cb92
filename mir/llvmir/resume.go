package llvmir

import (
	"fmt"
	"strings"
)

// This file holds what the IR part of a MIR file needs so that llc, resuming
// from it, compiles the same program as it would have without the stop.

// abiKeeper names the global that takes the address of local callees.
const abiKeeper = "mirra.abi.callees"

// CheckResumable returns an error if llc would lose something that the module
// needs when it resumes from MIR. m may be nil.
func (m *Module) CheckResumable() error {
	if m == nil {
		return nil
	}
	for _, g := range m.globals {
		if t, _, ok := m.sharedVariable(g); ok && t.barrier {
			return m.errorf(g.start, "named barriers are not supported: MIR does not record how many a kernel uses, so llc would reserve none for %s", globalRef(g.name))
		}
	}
	return nil
}

// RepairForResume makes the edits without which llc would miscompile calls or
// drop the size of dynamic LDS. m may be nil.
func (m *Module) RepairForResume() {
	if m != nil {
		m.keepCalleeSaves()
		m.markDynamicLDS()
	}
}

// SkipCodegen makes llc generate no code for f. llc prints no machine function
// for a local function that nothing calls, and crashes on resuming without one.
func (m *Module) SkipCodegen(f *Func) {
	if !f.Declaration && f.Linkage != "available_externally" {
		f.Linkage, f.skipped = "available_externally", true
	}
}

// Reorder makes the given functions trade places, so that they stand in this order.
// llc compiles callees first, but resumes in the order of the IR; a kernel that
// comes before its callees then gets formulas for its resources, not numbers.
func (m *Module) Reorder(order []*Func) {
	listed := make(map[*Func]bool, len(order))
	for _, f := range order {
		if f == nil || listed[f] || f.isNumbered() {
			return // numbered functions must stay in the order of their numbers
		}
		listed[f] = true
	}
	m.moved = map[*Func]*Func{}
	for _, slot := range m.Funcs {
		if listed[slot] {
			if order[0] != slot {
				m.moved[slot] = order[0]
			}
			order = order[1:]
		}
	}
}

// keepCalleeSaves makes every callee save the registers that its callers, which
// were allocated against the ABI, expect to survive. Unless it is given
// -enable-ipra=0, llc lets a local norecurse function save nothing if its address
// is never taken. So a global that is never emitted takes the addresses.
// Removing norecurse would do too, but would give each kernel a dynamic stack.
func (m *Module) keepCalleeSaves() {
	kept, name := map[string]bool{}, abiKeeper
	for i, g := range m.globals {
		if strings.HasPrefix(g.name, abiKeeper) {
			m.eachGlobalIn(g.span, func(callee string) { kept[callee] = true })
			name = fmt.Sprintf("%s.%d", abiKeeper, len(m.globals)+i)
		}
	}
	var callees []string
	for _, f := range m.Funcs {
		if f.IsLocal() && !f.IsEntry() && f.attr("norecurse") != nil && !kept[f.Name] {
			callees = append(callees, "ptr "+m.text[f.ref.start:f.ref.end])
		}
	}
	if len(callees) > 0 {
		m.AddGlobal(name, fmt.Sprintf(`private addrspace(1) constant [%d x ptr] [%s], section "llvm.metadata"`, len(callees), strings.Join(callees, ", ")))
	}
}

// markDynamicLDS adds the global by which llc knows that a kernel uses dynamic
// LDS. llc adds it itself only when the use is in a callee; a use in the kernel
// is noted during instruction selection, and MIR does not record it.
func (m *Module) markDynamicLDS() {
	dynamic := map[string]bool{}
	for _, g := range m.globals {
		if t, external, ok := m.sharedVariable(g); ok && external && t.bits == 0 {
			dynamic[g.name] = true
		}
	}
	if len(dynamic) == 0 {
		return
	}
	for _, f := range m.Funcs {
		uses := false
		if f.IsKernel() {
			m.eachGlobalIn(f.bodySpan, func(name string) { uses = uses || dynamic[name] })
		}
		if uses {
			m.AddGlobal("llvm.amdgcn."+f.Name+".dynlds", "external addrspace(3) global [0 x i8]")
		}
	}
}

// sharedVariable returns the type of g if it is a variable in LDS, and whether
// it has external linkage.
func (m *Module) sharedVariable(g global) (t layout, external, ok bool) {
	l := lexAt(m.text[:g.end], g.start)
	l.next()
	l.next() // @name =
	external = true
	for l.kind == word && !l.is("global") && !l.is("constant") {
		switch l.token() {
		case "addrspace":
			ok = readAddressSpace(&l) == "3"
			continue
		case "private", "internal", "weak", "weak_odr", "linkonce", "linkonce_odr", "extern_weak", "common":
			external = false
		}
		l.skipWord()
	}
	if !ok || !l.accept(word) {
		return layout{}, false, false
	}
	m.scan.Lock()
	defer m.scan.Unlock()
	return m.readType(&l, 0), external, true
}
