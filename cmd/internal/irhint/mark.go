package irhint

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// Check returns an error for a hint that cannot be compiled, whatever the target.
func (m *Module) Check() error {
	for i, c := range m.calls {
		t, ok := parseType(c.args[0].Type)
		if !ok {
			return diag.Errorf(m.Hints[i].Pos, "a hint takes a scalar or a vector, not %.80s", c.args[0].Type)
		}
		if t.width() == 0 {
			return diag.Errorf(m.Hints[i].Pos, "a value of %d bits does not fit the widest tuple, which has %d", t.size(), 32*isa.MaxWidth)
		}
	}
	return m.resolve()
}

// HasTuples reports whether some hinted value takes several registers.
func (m *Module) HasTuples() bool {
	return slices.ContainsFunc(m.calls, func(c call) bool {
		t, _ := parseType(c.args[0].Type)
		return t.width() > 1
	})
}

// ForSelection returns the IR for llc, after Check. It also gives every
// instruction a debug location, if the IR has none. The hints of the dropped rows
// leave only their values.
func (m *Module) ForSelection(dropped ...int) string {
	idle, next := m.idleTwins(), 0
	for _, f := range m.IR.Funcs {
		scope := m.lines.addScope(f)
		hasTokens := next < len(m.calls) && m.calls[next].fn == f && f.Mentions(convergencePrefix)
		for in := range f.Instrs() {
			debug := in.Debug
			if scope != "" {
				debug = m.lines.spell(in, scope)
			}
			switch {
			case next < len(m.calls) && m.calls[next].Start == in.Start:
				c := m.calls[next]
				_, isDropped := slices.BinarySearch(dropped, next)
				if idle[f] || isDropped {
					m.replace(c, debug, identity(c))
				} else {
					m.replace(c, debug, m.marker(next, hasTokens)...)
				}
				next++
			case scope != "":
				f.Replace(in.End, in.End, ", !dbg "+debug)
			}
		}
	}
	return m.IR.String()
}

// idleTwins finds the callable copies that clang makes of OpenCL kernels, where
// nothing calls them. They take their arguments in VGPRs and must save
// registers, so the kernel's hints may not hold there.
func (m *Module) idleTwins() map[*llvmir.Func]bool {
	idle := map[*llvmir.Func]bool{}
	for _, c := range m.calls {
		if strings.Contains(c.fn.Name, twinPrefix) {
			idle[c.fn] = true
		}
	}
	if len(idle) > 0 {
		for _, f := range m.IR.Funcs {
			for _, c := range f.Body().Calls {
				delete(idle, c.Callee)
			}
		}
	}
	return idle
}

func identity(c call) string {
	return fmt.Sprintf("bitcast %s %s to %[1]s", c.args[0].Type, c.args[0].Value)
}

// convergencePrefix starts the names of the intrinsics that make convergence tokens.
// If a function has one, each of its convergent calls must take one.
const convergencePrefix = "@llvm.experimental.convergence."

// marker returns the instructions that carry a hint through selection.
func (m *Module) marker(row int, withToken bool) []string {
	arg := m.calls[row].args[0]
	t, _ := parseType(arg.Type)
	steps, carried := t.toDwords(arg.Type)
	var instrs []string
	value := arg.Value
	add := func(format string) {
		instr := strings.Replace(format, "%s", value, 1)
		value = fmt.Sprintf("%%mirra.%d.%d", row, len(instrs))
		instrs = append(instrs, value+" = "+instr)
	}
	for _, step := range steps {
		add(step.there)
	}
	// AGPR hints travel in VGPRs too; package mirhint chooses the bank.
	constraint := "=v,0"
	if m.Hints[row].Bank == isa.SGPR {
		// The value is uniform, but may have been computed in a VGPR.
		kind, _ := parseType(carried)
		bundle := ""
		if withToken {
			token := fmt.Sprintf("%%mirra.token.%d", row)
			instrs = append(instrs, token+" = call token "+convergencePrefix+"anchor()")
			bundle = ` [ "convergencectrl"(token ` + token + `) ]`
		}
		add(fmt.Sprintf("call %s @llvm.amdgcn.readfirstlane.%s(%[1]s %%s)", carried, kind.suffix) + bundle)
		constraint = "=s,0"
	}
	number := row
	if m.Hints[row].Fence {
		number = FenceRow
	}
	// Being convergent keeps it in its block. Hoisted from a loop, it would hold
	// its register all through the loop.
	asm := fmt.Sprintf(`call %s asm "%s%d", "%s"(%[1]s %%s)`, carried, MarkerPrefix, number, constraint)
	if withToken { // llc drops the token of inline assembly, so a pretended write must do
		add(asm + " nounwind willreturn memory(inaccessiblemem: readwrite)")
	} else {
		add(asm + " convergent nounwind willreturn memory(none)")
	}
	for _, step := range slices.Backward(steps) {
		add(step.back)
	}
	_, instrs[len(instrs)-1], _ = strings.Cut(instrs[len(instrs)-1], " = ")
	return instrs
}

const probePrefix = "%mirra.probe."

// ProbePasses are the passes of opt that judge ForProbe's IR. Values in allocas
// and behind flat pointers would all count as divergent without the first two.
const ProbePasses = "function(sroa,infer-address-spaces,print<uniformity>)"

// ForProbe returns IR in which each hint is an instruction that is divergent
// just if the hinted value is.
func (m *Module) ForProbe() string {
	idle := m.idleTwins()
	for row, c := range m.calls {
		if m.Hints[row].Bank != isa.SGPR || idle[c.fn] {
			m.replace(c, c.Debug, identity(c))
			continue
		}
		m.IR.RemoveAttr(c.fn, "optnone")
		probe := probePrefix + strconv.Itoa(row)
		m.replace(c, c.Debug, fmt.Sprintf("%s = freeze %s %s", probe, c.args[0].Type, c.args[0].Value), fmt.Sprintf("freeze %s %s", c.args[0].Type, probe))
	}
	return m.IR.String()
}

// CheckUniform reads what ProbePasses printed, and returns an error for the
// first SGPR hint on a divergent value.
func (m *Module) CheckUniform(report string) error {
	first := len(m.Hints)
	for line := range strings.Lines(report) {
		rest, divergent := strings.CutPrefix(strings.TrimSpace(line), "DIVERGENT:")
		name, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
		number, isProbe := strings.CutPrefix(name, probePrefix)
		if row, err := strconv.ParseUint(number, 10, 31); divergent && isProbe && err == nil {
			first = min(first, int(row))
		}
	}
	if first == len(m.Hints) {
		return nil
	}
	h := m.Hints[first]
	return diag.Errorf(h.Pos, "SGPR hint s%d is on a divergent value: it may differ between lanes, and an SGPR holds one value for the whole wave", h.Register).
		Notef(diag.Pos{}, "hint a VGPR instead or, if every lane holds the same value, pass it through readfirstlane first")
}
