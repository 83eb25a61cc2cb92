package reduce

import (
	"slices"
	"strings"
)

// An entry is a key of a function's header, or an item or key just under one,
// with the lines that belong to it.
type entry struct {
	span
	key string
	top bool
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// entries lists the header of a function, without its name.
func entries(lines []string, doc document) (found []entry) {
	const step = 2 // by which llc indents
	margin := indentOf(lines[doc.name])
	for i := doc.first; i < doc.body; i++ {
		indent := indentOf(lines[i])
		if i == doc.name || isMarker(lines[i]) || isComment(lines[i]) || indent > margin+step {
			continue
		}
		key, _, _ := strings.Cut(strings.TrimSpace(lines[i]), ":")
		e := entry{span: span{i, i + 1}, key: key, top: indent == margin && !strings.HasPrefix(key, "-")}
		for e.end < doc.body && continues(lines[e.end], indent, e.top) {
			e.end++
		}
		found = append(found, e)
	}
	return found
}

// continues reports whether a line is under an entry. A key's list may start in its own column.
func continues(line string, indent int, top bool) bool {
	return indentOf(line) > indent || top && strings.HasPrefix(strings.TrimSpace(line), "- ")
}

// registerTables removes the tables that name virtual registers. llc prints a row for each.
func registerTables(v *version) (edits []edit) {
	for _, doc := range v.docs {
		tables := slices.DeleteFunc(entries(v.lines, doc), func(e entry) bool {
			return !e.top || e.key != "registers" && e.key != "liveins"
		})
		edits = append(edits, func(d *draft) {
			for _, e := range tables {
				d.delete(e.span)
			}
		})
	}
	return edits
}

func headerKeys(v *version) (edits []edit) {
	for _, doc := range v.docs {
		needed := neededKeys(v.lines, doc)
		inNeededList := false
		for _, e := range entries(v.lines, doc) {
			if e.top {
				inNeededList = needed[e.key]
			}
			isItem := strings.HasPrefix(e.key, "-")
			if !needed[e.key] && (!isItem || !inNeededList) {
				edits = append(edits, deleting(e.span))
			}
		}
	}
	return edits
}

// neededKeys returns the keys that llc needs for the body, although mirra's parser does not.
func neededKeys(lines []string, doc document) map[string]bool {
	header := strings.Join(lines[doc.first:doc.body], "")
	body := strings.Join(lines[doc.body:doc.end], "")
	needed := map[string]bool{
		"fixedStack":           strings.Contains(body, "%fixed-stack."),
		"constants":            strings.Contains(body, "%const."),
		"jumpTable":            strings.Contains(body, "%jump-table."),
		"machineMetadataNodes": strings.Contains(body, "!"),
		"frameInfo":            strings.Contains(body, "ADJCALLSTACK"),
		"adjustsStack":         strings.Contains(body, "ADJCALLSTACK"),
		"registers":            strings.Contains(header, "virtual-reg: '%"),
		// Without these llc works them out, and may then hold the body to the rules of SSA.
		"isSSA": strings.Contains(body, "%") && doc.Property("isSSA") == "false",
	}
	// The body reads these registers without writing them, which only a reserved one allows.
	for _, key := range []string{"stackPtrOffsetReg", "frameOffsetReg", "scratchRSrcReg"} {
		if register := doc.Info(key); register != "" && strings.Contains(body, register) {
			needed[key], needed["machineFunctionInfo"] = true, true
		}
	}
	return needed
}
