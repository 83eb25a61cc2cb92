package mir

import (
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/mirra-project/mirra/mir/diag"
)

// A localObject is a stack object that llc has given a place in the local block.
type localObject struct {
	StackObject
	offset int
	row    *yaml.Node
}

// keepLocalBlock keeps the distances between the objects of the local block. llc
// addresses one of them from another, but MIR does not record that it has, so a
// resumed llc lays them out anew: in the order of their ids, each at its own
// alignment. That gives the same distances if the block starts as well aligned as
// any of them, and nothing is missing between them.
func (f *Func) keepLocalBlock() error {
	objects := f.localObjects()
	if len(objects) < 2 {
		return nil
	}
	blockAlign := 1
	for _, o := range objects {
		blockAlign = max(blockAlign, o.Align)
	}
	first := objects[0]
	if first.offset%blockAlign != 0 {
		return f.lostLayout(first)
	}
	if first.Align < blockAlign {
		f.setStackField(first, "alignment", blockAlign)
	}
	for i, next := range objects[1:] {
		o := objects[i]
		end := o.offset + o.Size
		switch {
		case next.ID < o.ID || next.offset < end:
			return f.lostLayout(next)
		case next.offset-end >= max(next.Align, 1): // an object between them has been deleted
			f.setStackField(o, "size", next.offset-o.offset)
		}
	}
	return nil
}

func (f *Func) localObjects() []localObject {
	s := f.header.section("stack")
	if s == nil || s.value == nil {
		return nil
	}
	var objects []localObject
	for i, row := range s.value.Content {
		offset, err := strconv.Atoi(field(row, "local-offset").Value)
		if err == nil {
			objects = append(objects, localObject{f.Stack[i], offset, row})
		}
	}
	return objects
}

func (f *Func) setStackField(o localObject, key string, value int) {
	s := f.header.section("stack")
	text := strconv.Itoa(value)
	editKey := "stack." + strconv.Itoa(o.ID) + "." + key
	old := field(o.row, key)
	if old.Value != "" {
		f.header.edit(edit{span{f.offsetOf(s, old), f.endOf(s, old)}, editKey, text})
		return
	}
	f.addField(s, o.row, editKey, key+": "+text)
}

func (f *Func) lostLayout(o localObject) error {
	return diag.Errorf(f.posAt(f.offsetOf(f.header.section("stack"), o.row)),
		"llc would not keep this object at its local-offset: it lays the stack out anew, in the order of the ids")
}
