package pages

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/cost"
)

// samples is at how many points of the code the pressure is counted.
const samples = 96

// A load is how many dwords are live at each of those points.
type load [samples]int16

// A node is a value, by its ID, or one of the pages, which are numbered after them.
type node = int32

type edge struct {
	a, b   node
	weight float32
}

type clusterer struct {
	c         *code.Code
	firstPage node
	room      []int16 // of each page
	parent    []node  // a union-find; a cluster that has a page is named by that
	loads     []load  // of each cluster
	edges     []edge  // heaviest first
}

// byClusters returns a page for each value. Two values that follow each other in one
// role want to be on one page. Those wishes are the edges of a graph. The heaviest
// edges join values into clusters, for as long as a cluster fits on a page, and then
// each cluster is given a page.
func byClusters(c *code.Code, registers int) []int8 {
	k := &clusterer{c: c, firstPage: node(len(c.Values))}
	for first := 0; first < registers; first += cost.PageSize {
		size := min(cost.PageSize, registers-first)
		k.room = append(k.room, int16(size-size/marginShare))
	}
	k.measure()
	k.connect()
	own := slices.Clone(k.loads)

	for id, v := range c.All(code.Ordinary) {
		if v.Rule.Max < cost.PageSize {
			k.join(k.firstPage, node(id))
		}
	}
	for _, e := range k.edges {
		a, b := k.root(e.a), k.root(e.b)
		if a != b && min(a, b) < k.firstPage && k.excess(max(a, b), &k.loads[min(a, b)]) <= 0 {
			k.join(max(a, b), min(a, b))
		}
	}
	return k.assign(own)
}

// measure counts the load of each value, and that of the fixed registers on each page.
func (k *clusterer) measure() {
	nodes := int(k.firstPage) + len(k.room)
	k.loads = make([]load, nodes)
	for n := range node(nodes) {
		k.parent = append(k.parent, n)
	}
	stride := code.Point(2*len(k.c.Steps)/samples + 1)
	for id, v := range k.c.Values {
		for _, seg := range v.Segs {
			n := k.nodeOf(code.Dword{Value: code.ID(id), N: seg.Dword})
			for i := (seg.Start + stride - 1) / stride; i*stride < seg.End && v.Role != code.Spilled; i++ {
				k.loads[n][i]++
			}
		}
	}
}

func (k *clusterer) nodeOf(d code.Dword) node {
	if d.Value != code.Fixed {
		return node(d.Value)
	}
	return k.firstPage + node(min(isa.Unit(d.N).Index()/cost.PageSize, len(k.room)-1))
}

// connect finds the edges. The mode is page 0 at both ends of a block.
func (k *clusterer) connect() {
	c := k.c
	weights := map[[2]node]float32{}
	for _, block := range c.Blocks {
		latest := [4]node{k.firstPage, k.firstPage, k.firstPage, k.firstPage}
		follow := func(role int, n node) {
			if n != latest[role] {
				weights[[2]node{min(n, latest[role]), max(n, latest[role])}] += block.Frequency
			}
			latest[role] = n
		}
		for s := block.First; s < block.Edge; s++ {
			step := &c.Steps[s]
			for _, r := range c.RefsOf(step) {
				role := roleOf(c, step, &r)
				if role >= 0 && c.Values[r.Value].Role == code.Ordinary {
					follow(role, k.nodeOf(r.First()))
				}
			}
		}
	}
	for _, ends := range slices.SortedFunc(maps.Keys(weights), func(a, b [2]node) int { return slices.Compare(a[:], b[:]) }) {
		// Values that take little room are the cheapest to keep together, so they go first.
		room := math.Sqrt(float64(1 + k.area(ends[0]) + k.area(ends[1])))
		k.edges = append(k.edges, edge{ends[0], ends[1], weights[ends] / float32(room)})
	}
	slices.SortStableFunc(k.edges, func(a, b edge) int { return cmp.Compare(b.weight, a.weight) })
}

func (k *clusterer) area(n node) (total float32) {
	for _, live := range k.loads[n] {
		total += float32(live)
	}
	return total
}

func (k *clusterer) root(n node) node {
	for k.parent[n] != n {
		k.parent[n] = k.parent[k.parent[n]]
		n = k.parent[n]
	}
	return n
}

func (k *clusterer) join(into, other node) {
	k.parent[other] = into
	k.add(into, &k.loads[other])
}

func (k *clusterer) add(into node, more *load) {
	for i, n := range more {
		k.loads[into][i] += n
	}
}

// excess returns by how much a cluster would overflow its page if it took a further load.
func (k *clusterer) excess(cluster node, more *load) int16 {
	var peak int16
	for i, n := range more {
		peak = max(peak, k.loads[cluster][i]+n)
	}
	return peak - k.room[max(cluster-k.firstPage, 0)]
}

// assign puts the remaining clusters on pages, largest first, each on the lowest
// that has room. One that fits nowhere is dealt out value by value.
func (k *clusterer) assign(own []load) []int8 {
	members := make([][]node, len(k.parent))
	var clusters []node
	for id := range k.c.All(code.Ordinary) {
		root := k.root(node(id))
		members[root] = append(members[root], node(id))
		if root == node(id) {
			clusters = append(clusters, root)
		}
	}
	size := func(n node) int16 { return slices.Max(k.loads[n][:]) }
	slices.SortStableFunc(clusters, func(a, b node) int { return cmp.Compare(size(b), size(a)) })

	roomiest := func(more *load) (best node, fits bool) {
		best = k.firstPage
		for page := k.firstPage; int(page) < len(k.parent) && k.excess(best, more) > 0; page++ {
			if k.excess(page, more) < k.excess(best, more) {
				best = page
			}
		}
		return best, k.excess(best, more) <= 0
	}
	for _, cluster := range clusters {
		if page, fits := roomiest(&k.loads[cluster]); fits {
			k.join(page, cluster)
			continue
		}
		for _, n := range members[cluster] {
			k.parent[n], _ = roomiest(&own[n])
			k.add(k.parent[n], &own[n])
		}
	}
	pages := make([]int8, len(k.c.Values))
	for id := range k.c.All(code.Ordinary) {
		pages[id] = int8(k.root(node(id)) - k.firstPage)
	}
	return pages
}
