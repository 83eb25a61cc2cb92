package randir

import "fmt"

// A callee is a function that returns an i32.
type callee struct {
	name   string
	params []kind
}

const fixedCallees = `
define internal i32 @leaf(i32 %x) noinline {
  %y = mul i32 %x, 1001
  ret i32 %y
}

define internal i32 @twin(i32 %x) noinline {
  %y = xor i32 %x, 77
  %z = tail call i32 @leaf(i32 %y)
  ret i32 %z
}

define internal i32 @recurse(i32 %x) noinline {
  %left = and i32 %x, 3
  %done = icmp eq i32 %left, 0
  br i1 %done, label %end, label %again
again:
  %less = sub i32 %x, 1
  %below = call i32 @recurse(i32 %less)
  %sum = mul i32 %below, %x
  br label %end
end:
  %result = phi i32 [%x, %0], [%sum, %again]
  ret i32 %result
}
`

// writeCallees adds functions that may call those before them. One now and then
// has more arguments than there are registers for.
func (g *generator) writeCallees() {
	g.module.WriteString(fixedCallees)
	g.callees = []callee{{"leaf", []kind{i32}}, {"twin", []kind{i32}}, {"recurse", []kind{i32}}}
	for i := range 2 {
		c := callee{name: fmt.Sprint("f", i)}
		g.startFunction(false, pick(g, 2, 6))
		for range pick(g, 1, 3, 3, 14) {
			k := pick(g, i32, i16, i64, i32.times(4))
			c.params = append(c.params, k)
			g.variables = append(g.variables, value{k, g.newName("%a")})
		}
		header := fmt.Sprintf("%s i32 @%s(%s) noinline", pick(g, "internal", "hidden"), c.name, list(g.variables))
		g.statements(g.fuel)
		sum := number32(0)
		for _, v := range g.variables {
			sum = g.binary("add", g.digest(v), sum)
		}
		g.emit("ret %s", sum)
		g.endFunction(header)
		g.callees = append(g.callees, c)
	}
}

func (g *generator) callDirectly() {
	c := pick(g, g.callees...)
	var args []value
	for _, k := range c.params {
		args = append(args, g.operand(k))
	}
	g.mix(g.maybeHint(g.call(i32, c.name, args...)))
}

func (g *generator) callIndirectly() {
	if g.maxVGPRs < roomyCeiling { // a whole-wave value is never spilled, so the call must preserve a VGPR
		return
	}
	target := g.define(kind{element: "ptr"}, "select %s, ptr @%s, ptr @recurse", g.condition(), pick(g, "leaf", "twin"))
	g.mix(g.define(i32, "call i32 %s(%s)", target.name, g.dword()))
}
