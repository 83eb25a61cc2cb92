package report

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/mirra-project/mirra/isa"
)

// dotText makes text safe inside a quoted string of Graphviz, which would also expand entities.
var dotText = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", " ")

// WriteDot writes each function's interference graph for Graphviz. Its nodes are the
// values that end up in registers, each in its register's colour. The reports must
// come from a traced allocation.
func WriteDot(w io.Writer, reports []*Report) error {
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	for _, r := range reports {
		fmt.Fprintf(out, "graph \"%s\" {\n  node [style=filled];\n", dotText.Replace(r.Name))
		if r.story != nil {
			if err := r.writeGraph(out); err != nil {
				return fmt.Errorf("function %s: %w", r.Name, err)
			}
		}
		fmt.Fprintln(out, "}")
	}
	return out.Flush()
}

func (r *Report) writeGraph(out io.Writer) error {
	const goldenAngle = 0.382 // of a circle, which keeps the hues of near registers far apart
	edges, err := r.story.Interference()
	if err != nil {
		return err
	}
	places := r.story.PlacesAfter(len(r.story.Steps))
	for i, v := range r.story.Values {
		if !places[i].IsRegister() {
			continue
		}
		reg := isa.Reg{Base: isa.Unit(places[i]), Width: uint8(v.Width)}
		hue := math.Mod(float64(places[i])*goldenAngle, 1)
		fmt.Fprintf(out, "  n%d [label=\"%s\\n%s\", fillcolor=\"%.2f 0.4 1\"", i, dotText.Replace(v.Name), reg, hue)
		if v.Fixed {
			fmt.Fprint(out, ", shape=box")
		}
		fmt.Fprintln(out, "];")
	}
	for _, e := range edges {
		if places[e[0]].IsRegister() && places[e[1]].IsRegister() {
			fmt.Fprintf(out, "  n%d -- n%d;\n", e[0], e[1])
		}
	}
	return nil
}
