package mir

import "github.com/mirra-project/mirra/mir/diag"

// Section decodes the YAML under a top-level key, such as frameInfo, as it was
// read. If the function has no such key, into stays as it is.
func (f *Func) Section(key string, into any) error {
	s := f.header.section(key)
	if s == nil {
		return nil
	}
	whole := section{span: s.span, key: key + ":"} // under its own key, decode would leave parts out
	if err := f.decode(&whole); err != nil {
		return err
	}
	if err := whole.value.Decode(into); err != nil {
		return diag.Errorf(f.posAt(s.start), "bad value under %q: %v", key, err)
	}
	return nil
}
