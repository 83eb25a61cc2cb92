package irhint

import (
	"fmt"
	"regexp"
	"strings"
)

// Every pointer in HIP is flat, until LLVM sees that it comes from global memory or
// from LDS and picks the faster instructions for those. It cannot see through a hint,
// so mirra does that here.

const (
	flatPointer   = "ptr"
	globalPointer = "ptr addrspace(1)"
)

// WithAddressSpaces returns the IR, which clang must have optimized, with each hint
// on a flat pointer moved to the address space that the pointer is known to be in.
// If it moved any, the pass infer-address-spaces must carry that on to the accesses.
func (m *Module) WithAddressSpaces() (ir string, moved bool) {
	var tracer *pointerTracer
	for row, c := range m.calls {
		if c.args[0].Type != flatPointer {
			continue
		}
		if tracer == nil {
			tracer = newPointerTracer(m)
		}
		narrow := tracer.spaceOf(m.flowOf(c.fn), c.args[0].Value)
		if narrow == "" {
			continue
		}
		moved = true
		before, after := fmt.Sprintf("%%mirra.narrow.%d", row), fmt.Sprintf("%%mirra.hinted.%d", row)
		m.replace(c, c.Debug,
			fmt.Sprintf("%s = addrspacecast ptr %s to %s", before, c.args[0].Value, narrow),
			after+" = "+m.optimizerMarker(row, c.row, narrow, before),
			fmt.Sprintf("addrspacecast %s %s to ptr", narrow, after))
	}
	return m.IR.String(), moved
}

// A pointerTracer follows flat pointers to where they come from, in IR as LLVM prints it.
type pointerTracer struct {
	*Module
	cast, base, incoming, choice *regexp.Regexp
}

func newPointerTracer(m *Module) *pointerTracer {
	return &pointerTracer{
		Module:   m,
		cast:     regexp.MustCompile(`^addrspacecast \(?(ptr addrspace\(\d+\))`),
		base:     regexp.MustCompile(`^getelementptr .*?, ptr (%[^,]+|.*)`),
		incoming: regexp.MustCompile(`\[ (.*?), %[^ ]+ \]`),
		choice:   regexp.MustCompile(`^select [^,]+, ptr (%[^,]+), ptr (%[^,]+)`),
	}
}

// spaceOf returns the type, such as "ptr addrspace(1)", of all that a pointer may
// come from, or "" if there is no one such type.
func (p *pointerTracer) spaceOf(w *flow, pointer string) (space string) {
	seen := map[string]bool{"poison": true, "undef": true}
	for work := []string{pointer}; len(work) > 0; work = work[1:] {
		if seen[work[0]] {
			continue
		}
		seen[work[0]] = true
		own, sources := p.step(w, work[0])
		switch {
		case len(sources) > 0:
			work = append(work, sources...)
		case own == "" || space != "" && own != space:
			return ""
		default:
			space = own
		}
	}
	return space
}

// step returns the type that a pointer was cast from, or else the pointers that it is made of.
func (p *pointerTracer) step(w *flow, pointer string) (space string, sources []string) {
	text := pointer // a constant is its own definition
	if in, ok := w.defs[pointer]; ok {
		_, text, _ = strings.Cut(p.text[in.Start:in.End], " = ")
		if site, _ := p.IR.CallSite(in); site.IsAsm && strings.HasPrefix(site.Callee, MarkerPrefix) {
			return "", []string{site.Args[0].Value}
		}
	}
	if match := p.cast.FindStringSubmatch(text); match != nil {
		return match[1], nil
	}
	switch {
	case strings.HasPrefix(text, "load ptr, ptr addrspace(4) "): // the host can pass only global pointers
		return globalPointer, nil
	case strings.HasPrefix(text, "inttoptr i64 %"): // how clang 22 casts a kernel's argument
		number := w.defs[strings.Fields(text)[2]]
		if strings.Contains(p.text[number.Start:number.End], " = ptrtoint "+globalPointer+" ") {
			return globalPointer, nil
		}
	case strings.HasPrefix(text, "phi ptr "):
		for _, match := range p.incoming.FindAllStringSubmatch(text, -1) {
			sources = append(sources, match[1])
		}
	case p.base.MatchString(text):
		sources = p.base.FindStringSubmatch(text)[1:]
	case p.choice.MatchString(text):
		sources = p.choice.FindStringSubmatch(text)[1:]
	}
	return "", sources
}
