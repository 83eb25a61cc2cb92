package reduce

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const irName = `(?:"[^"]*"|[-\w.$]+)`

type irPatterns struct {
	reference, attribute, group *regexp.Regexp
	detach                      []replacement
}

type replacement struct {
	pattern *regexp.Regexp
	with    string
}

var patterns = sync.OnceValue(func() irPatterns {
	replace := func(pattern, with string) replacement { return replacement{regexp.MustCompile(pattern), with} }
	return irPatterns{
		reference: regexp.MustCompile(`[@#!%$]` + irName),
		attribute: regexp.MustCompile(` (?:"[^"]*"(?:="[^"]*")?|\w+(?:\([^)]*\)|=\d+)?)`),
		group:     regexp.MustCompile(` #\d+`),
		// What in a machine function points into the body of its IR, or to metadata.
		detach: []replacement{
			replace(` (?:from|into|on) (?:%ir\.`+irName+"|`[^`]*`|@"+irName+`)(?: [-+] \d+)?`, ""),
			replace(`, !(?:tbaa|alias\.scope|noalias|noalias\.addrspace|range) (?:!\d+|<0x\w+>)`, ""),
			replace(`,? debug-location (?:!\d+|!DILocation\(.*?\))( ::|\n)`, "$1"),
			replace(`^( *INLINEASM .*), !\d+`, "$1"),
			replace(`^( *bb\.\d+)\.`+irName, "$1"),
			replace(` \(%ir-block\.`+irName+`\)|%ir-block\.`+irName+`, `, ""),
			replace(`(%stack\.\d+)\.`+irName, "$1"),
			replace(`(\{ id: \d+, name: )[^,]+`, "$1''"),
			replace(`(debug-info-\w+: )'[^']*'`, "$1''"),
		},
	}
})

// irLines returns the embedded IR, without the lines that open and close its document.
func irLines(v *version) span {
	if v.module.IR == nil {
		return span{}
	}
	first := 1 + slices.IndexFunc(v.lines, isMarker)
	end := first
	for end < len(v.lines) && !isMarker(v.lines[end]) {
		end++
	}
	return span{first, end}
}

// detach takes a machine function's references out of the body of its IR. It
// reports whether none is left.
func (d *draft) detach(doc document) bool {
	detached := true
	for i := doc.first; i < doc.end; i++ {
		line := d.lines[i]
		if !containsAny(line, "%ir", "%stack.", "!", "@", "`", "name: ", " bb.") {
			continue
		}
		for _, r := range patterns().detach {
			line = r.pattern.ReplaceAllString(line, r.with)
		}
		if strings.HasPrefix(strings.TrimSpace(line), "DBG_") {
			line = ""
		}
		d.lines[i] = line
		detached = detached && !strings.Contains(line, "%ir")
	}
	return detached
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// wholeIR removes the embedded IR, if the machine code can do without it.
func wholeIR(v *version) []edit {
	ir := irLines(v)
	if ir.first == 0 {
		return nil
	}
	return []edit{func(d *draft) {
		for _, doc := range v.docs {
			detached := d.detach(doc)
			if !detached || slices.ContainsFunc(d.lines[doc.body:doc.end], namesGlobal) {
				copy(d.lines, v.lines)
				return
			}
		}
		d.delete(span{ir.first - 1, ir.end})
		if strings.HasPrefix(d.lines[ir.end], "...") {
			d.lines[ir.end] = ""
		}
	}}
}

func namesGlobal(line string) bool { return !isComment(line) && strings.ContainsAny(line, "@!") }

// An entity is a line of IR, or a function with all its lines.
type entity struct {
	span
	name       string // such as @f, #0, !3 or %struct.s; "" for a line such as the triple
	isFunction bool
}

func entities(v *version) (found []entity) {
	ir := irLines(v)
	for i := ir.first; i < ir.end; i++ {
		code := strings.TrimSpace(v.lines[i])
		if isComment(code) {
			continue
		}
		e := entity{span: span{i, i + 1}, isFunction: strings.HasPrefix(code, "define ")}
		if e.isFunction || strings.HasPrefix(code, "declare ") {
			code = code[max(0, strings.Index(code, "@")):]
		}
		code = strings.TrimPrefix(code, "attributes ")
		if name := patterns().reference.FindString(code); strings.HasPrefix(code, name) {
			e.name = name
		}
		for e.isFunction && e.end < ir.end && !closesFunction(v.lines[e.end-1], e.end-1 == i) {
			e.end++
		}
		found = append(found, e)
		i = e.end - 1
	}
	return found
}

func closesFunction(line string, isFirst bool) bool {
	code := strings.TrimSpace(line)
	return code == "}" || isFirst && strings.HasSuffix(code, "}")
}

// irBodies replaces a function of the IR by one line that has its calling
// convention and attributes. Failing that, it keeps its signature too.
func irBodies(v *version) (edits []edit) {
	docs := map[string]document{}
	for _, doc := range v.docs {
		docs[doc.Name] = doc
	}
	for _, e := range entities(v) {
		name := strings.Trim(e.name, `@"`)
		f := v.module.IR.Func(name)
		head, _, opens := strings.Cut(v.lines[e.first], " {\n")
		if !e.isFunction || f == nil || e.end == e.first+1 {
			continue
		}
		indent := head[:indentOf(head)]
		signature := strings.Join(strings.Fields(f.Linkage+" "+f.CallConv+" void"), " ")
		short := indent + "define " + signature + " " + e.name + "()" + patterns().group.FindString(head)
		if !opens || strings.Contains(head, `"=`) { // it has attributes of its own
			short = head
		}
		edits = append(edits, func(d *draft) {
			doc, compiled := docs[name]
			if opens && (!compiled || d.detach(doc)) {
				d.delete(e.span)
				d.lines[e.first] = short + " { unreachable }\n"
			}
		})
	}
	return edits
}

// unusedIR removes what the machine functions do not lead to: all of it, or else
// each entity that nothing mentions.
func unusedIR(v *version) []edit {
	all := entities(v)
	if len(all) == 0 {
		return nil
	}
	mentionsIn := func(s span) []string {
		return patterns().reference.FindAllString(strings.Join(v.lines[s.first:s.end], ""), -1)
	}
	var roots []string
	for _, doc := range v.docs {
		roots = append(roots, "@"+doc.Name, `@"`+doc.Name+`"`)
		for i := doc.first; i < doc.end; i++ {
			if strings.ContainsAny(v.lines[i], "@!`") {
				roots = append(roots, mentionsIn(span{i, i + 1})...)
			}
		}
	}
	mentions := map[string][]string{}
	mentioned := map[string]bool{}
	for _, e := range all {
		for _, name := range mentionsIn(e.span) {
			if name != e.name {
				mentions[e.name] = append(mentions[e.name], name)
				mentioned[name] = true
			}
		}
		if strings.Contains(v.lines[e.first], " comdat") { // a bare comdat has its owner's name
			comdat := "$" + strings.TrimPrefix(e.name, "@")
			mentions[e.name] = append(mentions[e.name], comdat)
			mentioned[comdat] = comdat != e.name || mentioned[comdat]
		}
	}
	used := reachable(roots, mentions)
	edits := []edit{func(d *draft) {
		for _, e := range all {
			if e.name != "" && !used[e.name] {
				d.delete(e.span)
			}
		}
	}}
	for _, e := range all {
		if !used[e.name] && !mentioned[e.name] {
			edits = append(edits, deleting(e.span))
		}
	}
	return edits
}

func reachable(work []string, next map[string][]string) map[string]bool {
	seen := map[string]bool{}
	for len(work) > 0 {
		name := work[len(work)-1]
		work = work[:len(work)-1]
		if !seen[name] {
			seen[name] = true
			work = append(work, next[name]...)
		}
	}
	return seen
}

// irAttributes removes single attributes. A group that loses its last one goes, with its uses.
func irAttributes(v *version) (edits []edit) {
	ir := irLines(v)
	for _, e := range entities(v) {
		start, list, isGroup := strings.Cut(v.lines[e.first], " = {")
		if !isGroup || !strings.HasPrefix(e.name, "#") {
			continue
		}
		for _, attribute := range patterns().attribute.FindAllString(list, -1) {
			edits = append(edits, func(d *draft) {
				line := strings.Replace(d.lines[e.first], attribute+" ", " ", 1)
				d.lines[e.first] = line
				if strings.TrimSpace(strings.TrimPrefix(line, start+" = {")) == "}" {
					d.delete(e.span)
					d.dropGroup(ir, e.name)
				}
			})
		}
	}
	return edits
}

func (d *draft) dropGroup(ir span, name string) {
	use := regexp.MustCompile(` ` + name + `\b`)
	for i := ir.first; i < ir.end; i++ {
		d.lines[i] = use.ReplaceAllString(d.lines[i], "")
	}
}
