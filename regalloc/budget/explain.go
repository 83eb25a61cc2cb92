package budget

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// A reason explains one inferred number.
type reason struct {
	What  string   `json:"what"`  // "AGPR need", "accum-offset" or "AGPR maximum"
	Value *int     `json:"value"` // nil for an unknown need
	Chain []string `json:"chain"` // callers first; a long chain has its middle cut out
	Why   string   `json:"why"`   // what holds at the end of the chain where the number arises
}

func (r reason) String() string {
	value := "unknown"
	if r.Value != nil {
		value = fmt.Sprint(*r.Value)
	}
	if len(r.Chain) == 1 {
		return fmt.Sprintf("%s %s: %s", r.What, value, r.Why)
	}
	return fmt.Sprintf("%s %s: %s (%s)", r.What, value, r.Why, strings.Join(r.Chain, " -> "))
}

// reasons explains the numbers inferred for f. in may be nil.
func (in *Inference) reasons(f *llvmir.Func) []reason {
	if in == nil || in.byFunc[f] == nil {
		return nil
	}
	reasons := make([]reason, 0, factKinds)
	n := in.byFunc[f]
	for kind, what := range [factKinds]string{"AGPR need", "accum-offset", "AGPR maximum"} {
		o := n.facts[kind].origin
		if o == nil || kind == mostFact && f.IsEntry() {
			continue
		}
		r := reason{What: what, Chain: n.chain(kind), Why: o.at.name() + " " + o.why}
		if value, ok := n.value(kind); ok {
			r.Value = &value
		}
		reasons = append(reasons, r)
	}
	return reasons
}

// chain returns the calls by which a fact reached n. It is cut short so that
// explaining every function of a deep graph takes linear time.
func (n *node) chain(kind int) []string {
	const longest = 8
	names := make([]string, 0, min(n.facts[kind].hops, longest)+1)
	at := n
	for ; at.facts[kind].hops > 0 && len(names) < longest-1; at = at.facts[kind].from {
		names = append(names, at.name())
	}
	if skipped := at.facts[kind].hops; skipped > 0 {
		names = append(names, fmt.Sprintf("(%d more)", skipped))
	}
	names = append(names, n.facts[kind].origin.at.name())
	if kind != needFact {
		slices.Reverse(names)
	}
	return names
}

// warnings reports a function that needs more AGPRs than its kernels can give.
// in may be nil.
func (in *Inference) warnings(l Limits) []*diag.Diagnostic {
	f := l.in.fn
	if in == nil || in.byFunc[f] == nil {
		return nil
	}
	n := in.byFunc[f]
	need, known := n.value(needFact)
	most, limited := n.value(mostFact)
	var text string
	switch {
	case known && need >= l.solved.vector:
		text = fmt.Sprintf("%s needs %d AGPRs, which leaves no VGPRs among its %d vector registers", f.Name, need, l.solved.vector)
	case known && limited && need > most:
		o := n.facts[mostFact].origin
		text = fmt.Sprintf("%s needs %d AGPRs, but can count on only %d: %s %s", f.Name, need, most, o.at.name(), o.why)
	default:
		return nil
	}
	return []*diag.Diagnostic{diag.Warnf(f.Pos(), "%s", text)}
}
