// Package memory is a sparse address space. A page comes into being when it is
// first touched, with contents that depend only on its address.
package memory

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
)

// PageSize is small, since made-up inputs scatter a kernel's accesses.
const PageSize = 512

// A Fill gives the first contents of a region, from an offset that is a multiple of PageSize.
type Fill func(offset uint64, data []byte)

// FillBytes copies contents, and leaves zeros after them.
func FillBytes(contents []byte) Fill {
	return func(offset uint64, data []byte) { copy(data, contents[min(offset, uint64(len(contents))):]) }
}

// FillDwords asks for each dword by its index.
func FillDwords(dword func(index uint64) uint32) Fill {
	return func(offset uint64, data []byte) {
		for at := 0; at < len(data); at += 4 {
			binary.LittleEndian.PutUint32(data[at:], dword((offset+uint64(at))/4))
		}
	}
}

// A Region is a run of valid addresses. It starts on a page of its own.
type Region struct {
	Name       string
	Base, Size uint64
	Origin     uint64 // the address that offsets in messages count from
	ReadOnly   bool
	Fill       Fill
}

func (r *Region) holds(address uint64, size int) bool {
	offset := address - r.Base
	if r.Base+r.Size == math.MaxUint64 { // it is the last, and an access wraps around its end
		return address >= r.Base
	}
	return offset < r.Size && uint64(size) <= r.Size-offset
}

type page struct {
	data    [PageSize]byte
	written bool
}

// A Space is one kind of memory.
type Space struct {
	Name    string
	regions []*Region // the first that holds an address owns it
	pages   map[uint64]*page
	charge  func(bytes int)

	// Neighbouring threads mostly touch the same region and page.
	region     *Region
	page       *page
	pageNumber uint64
}

// NewSpace returns a space without regions. It tells charge of the memory that it takes and gives back.
func NewSpace(name string, charge func(bytes int)) *Space {
	return &Space{Name: name, pages: map[uint64]*page{}, charge: charge, region: &Region{}}
}

// Add makes a region's addresses valid.
func (s *Space) Add(r *Region) { s.regions = append(s.regions, r) }

// Release gives back every page.
func (s *Space) Release() {
	s.charge(-PageSize * len(s.pages))
	clear(s.pages)
	s.page = nil
}

func (s *Space) find(address uint64, size int) bool {
	if s.region.holds(address, size) {
		return true
	}
	for _, r := range s.regions {
		if r.holds(address, size) {
			s.region = r
			return true
		}
	}
	return false
}

// rest returns the bytes from an address to the end of its page.
func (s *Space) rest(address uint64) []byte {
	number := address / PageSize
	if s.page == nil || s.pageNumber != number {
		s.page, s.pageNumber = s.pages[number], number
	}
	if s.page == nil {
		s.charge(PageSize)
		s.page = new(page)
		s.pages[number] = s.page
		s.region.Fill(number*PageSize-s.region.Base, s.page.data[:])
	}
	return s.page.data[address%PageSize:]
}

// Read fills data, and reports whether the addresses are valid.
func (s *Space) Read(address uint64, data []byte) bool {
	if !s.find(address, len(data)) {
		return false
	}
	for done := 0; done < len(data); {
		done += copy(data[done:], s.rest(address+uint64(done)))
	}
	return true
}

// Write stores data, and reports whether the addresses may be written.
func (s *Space) Write(address uint64, data []byte) bool {
	if !s.find(address, len(data)) || s.region.ReadOnly {
		return false
	}
	for done := 0; done < len(data); {
		done += copy(s.rest(address+uint64(done)), data[done:])
		s.page.written = true
	}
	return true
}

// Written returns, in order, the address of each page that has been written.
func (s *Space) Written() []uint64 {
	var addresses []uint64
	for _, number := range slices.Sorted(maps.Keys(s.pages)) {
		if s.pages[number].written {
			addresses = append(addresses, number*PageSize)
		}
	}
	return addresses
}

// Page returns the contents of the page at an address, or zeros if that is not valid.
func (s *Space) Page(address uint64) []byte {
	if !s.find(address, 1) {
		return make([]byte, PageSize)
	}
	return s.rest(address)
}

// Describe names an address by the region that it is in or near.
func (s *Space) Describe(address uint64) string {
	const near = 1 << 26
	for _, margin := range []uint64{0, near} {
		for _, r := range s.regions {
			if r.Name == "" || address-r.Base+margin >= r.Size+2*margin {
				continue
			}
			text := fmt.Sprintf("byte %d of %s", int64(address-r.Origin), r.Name)
			if margin > 0 {
				text += fmt.Sprintf(", which has %d bytes", r.Size)
			}
			return text
		}
	}
	return fmt.Sprintf("address %#x of %s", address, s.Name)
}

// Hash mixes numbers into one that looks random.
func Hash(numbers ...uint64) uint64 {
	const golden, multiplier = 0x9e3779b97f4a7c15, 0xd6e8feb86659fd93
	var h uint64
	for _, n := range numbers {
		h = (h + n + golden) * multiplier
		h = (h ^ h>>32) * multiplier
		h ^= h >> 32
	}
	return h
}
