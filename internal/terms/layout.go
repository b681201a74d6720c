package terms

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"unicode/utf8"
)

// The size of a map, in pixels at full size.
const (
	MapWidth  = 1200
	MapHeight = 760
)

// layOut gives the items their sizes and places. Points are complex numbers, x + iy.
func (m *Map) layOut() {
	shrink := min(1, math.Sqrt(DefaultMapTerms/float64(len(m.Items))))
	boxes := make([]complex128, len(m.Items)) // half the width and height of a circle with its label below
	for i := range m.Items {
		item := &m.Items[i]
		size := math.Sqrt(float64(item.Documents) / float64(m.Items[0].Documents))
		item.Radius, item.FontSize = rounded(shrink*(3+27*size)), rounded(11+shrink*11*size)
		const letterWidth = 0.52 // of the font's size, on average
		label := letterWidth * item.FontSize * float64(min(utf8.RuneCountInString(item.Label), 60))
		boxes[i] = complex(shrink*max(label/2+7, item.Radius), shrink*(item.Radius+0.6*item.FontSize+1.5))
	}
	points := m.settle()
	stretch(points)
	separate(points, boxes)
	for i, p := range points {
		m.Items[i].X, m.Items[i].Y = rounded(real(p)), rounded(imag(p)-0.6*shrink*m.Items[i].FontSize)
	}
}

// settle lets links pull and all items push, as in Fruchterman and Reingold (1991). Each item
// is also drawn to its cluster's centre, and to the middle of the map, a common one more so.
func (m *Map) settle() []complex128 {
	const steps, linksEach, linkPull, clusterPull = 400, 6, 0.8, 0.9
	n := float64(len(m.Items))
	links, random := m.Strongest(linksEach), rand.New(rand.NewPCG(1, 1))
	meanStrength := 0.0
	for _, l := range links {
		meanStrength += l.strength / float64(len(links))
	}
	points, sizes := make([]complex128, len(m.Items)), map[int]float64{}
	for i, item := range m.Items {
		points[i] = complex(random.NormFloat64(), random.NormFloat64())
		sizes[item.Cluster]++
	}
	for step := range steps {
		progress := float64(step) / steps
		forces, centres := make([]complex128, len(points)), map[int]complex128{}
		for i, p := range points {
			centres[m.Items[i].Cluster] += scaled(p, 1/sizes[m.Items[i].Cluster])
			for j, q := range points[:i] {
				d := p - q
				push := scaled(d, 1/(n*(real(d)*real(d)+imag(d)*imag(d))+1e-6))
				if m.Items[i].Cluster != m.Items[j].Cluster {
					push *= 2 // which leaves a gap between clusters
				}
				forces[i] += push
				forces[j] -= push
			}
		}
		for _, l := range links {
			pull := scaled(points[l.To]-points[l.From], linkPull*l.strength/meanStrength/linksEach)
			forces[l.From] += pull
			forces[l.To] -= pull
		}
		for i, p := range points {
			// Clusters start tight, so that they can pass each other. The map is wider than it is high.
			force := forces[i] + scaled(centres[m.Items[i].Cluster]-p, clusterPull+4*max(0, 1-2*progress))
			force -= scaled(complex(0.7*real(p), imag(p)), 1+3*float64(m.Items[i].Documents)/float64(m.Items[0].Documents))
			points[i] += scaled(force, min(0.1, 0.3*(1-progress)/(cmplx.Abs(force)+1e-9)))
		}
	}
	return points
}

func scaled(p complex128, factor float64) complex128 { return complex(factor*real(p), factor*imag(p)) }

// stretch spreads points over the map, within a margin. A few points get less room.
func stretch(points []complex128) {
	low, high := points[0], points[0]
	for _, p := range points {
		low = complex(min(real(low), real(p)), min(imag(low), imag(p)))
		high = complex(max(real(high), real(p)), max(imag(high), imag(p)))
	}
	room, size := min(0.92, 0.3+float64(len(points))/50), high-low+complex(1e-3, 1e-3)
	for i, p := range points {
		p -= (low + high) / 2
		points[i] = complex(MapWidth*(0.5+room*real(p)/real(size)), MapHeight*(0.5+room*imag(p)/imag(size)))
	}
}

// separate nudges overlapping boxes apart, and keeps them on the map.
func separate(points, boxes []complex128) {
	rounds := min(2000, 50_000_000/(len(points)*len(points))) // so that the work is bounded
	for round, moved := 0, true; moved && round < rounds; round++ {
		moved = false
		for i := range points {
			for j := range i {
				d, reach := points[i]-points[j], boxes[i]+boxes[j]
				overX, overY := real(reach)-math.Abs(real(d)), imag(reach)-math.Abs(imag(d))
				if overX <= 0 || overY <= 0 {
					continue
				}
				// The boxes move apart along the axis of less overlap. They also slide along the other, so that a row cannot jam between the edges.
				const slide = 0.3
				stepX, stepY := slide, overY/2+slide
				if overX/real(reach) < overY/imag(reach) {
					stepX, stepY = overX/2+slide, slide
				}
				nudge := complex(math.Copysign(stepX, real(d)), math.Copysign(stepY, imag(d)))
				points[i] += nudge
				points[j] -= nudge
				moved = true
			}
		}
		for i, p := range points {
			w, h := real(boxes[i])+4, imag(boxes[i])+4
			points[i] = complex(min(max(real(p), w), MapWidth-w), min(max(imag(p), h), MapHeight-h))
		}
	}
}
