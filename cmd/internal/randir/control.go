package randir

import (
	"fmt"
	"slices"
)

func (g *generator) startBlock(label string) {
	g.block = label
	g.lines = append(g.lines, label+":\n")
}

// nested writes the statements of an arm or a loop. What they declare ends with them.
func (g *generator) nested() {
	variables, uniforms := len(g.variables), len(g.uniforms)
	g.depth++
	g.statements(1 + g.IntN(5))
	for len(g.variables) > variables {
		last := g.variables[len(g.variables)-1]
		g.variables = g.variables[:len(g.variables)-1]
		g.mix(g.digest(last))
	}
	g.depth--
	g.uniforms = g.uniforms[:uniforms]
}

func phi(result, a value, fromA string, b value, fromB string) string {
	return fmt.Sprintf("  %s = phi %s [%s, %%%s], [%s, %%%s]\n", result.name, a.kind, a.name, fromA, b.name, fromB)
}

func (g *generator) ifElse() {
	then, otherwise, end := g.newName("then"), g.newName("else"), g.newName("end")
	g.emit("br %s, label %%%s, label %%%s", g.condition(), then, otherwise)
	before := slices.Clone(g.variables)

	g.startBlock(then)
	g.nested()
	g.emit("br label %%%s", end)
	ofThen, fromThen := g.variables, g.block

	g.variables = before
	g.startBlock(otherwise)
	if g.oneIn(2) {
		g.nested()
	}
	g.emit("br label %%%s", end)
	fromElse := g.block

	g.startBlock(end)
	for i, v := range g.variables {
		if v != ofThen[i] {
			g.variables[i].name = g.newName("%v")
			g.lines = append(g.lines, phi(g.variables[i], ofThen[i], fromThen, v, fromElse))
		}
	}
}

// loop goes round from one to four times, which may differ between threads.
func (g *generator) loop() {
	head, end, entry := g.newName("loop"), g.newName("end"), g.block
	last := g.below(g.dword(), 4)
	g.emit("br label %%%s", head)
	g.startBlock(head)
	phisAt := len(g.lines)
	before := slices.Clone(g.variables)
	for i := range g.variables {
		g.variables[i].name = g.newName("%v")
	}
	carried := slices.Clone(g.variables)
	turn := value{i32, g.newName("%v")}

	g.mix(turn)
	g.nested()
	next := g.binary("add", turn, number32(1))
	g.emit("br %s, label %%%s, label %%%s", g.define(i1, "icmp ult %s, %s", turn, last.name), head, end)

	phis := []string{phi(turn, number32(0), entry, next, g.block)}
	for i, v := range carried {
		phis = append(phis, phi(v, before[i], entry, g.variables[i], g.block))
	}
	g.lines = slices.Insert(g.lines, phisAt, phis...)
	g.startBlock(end)
}
