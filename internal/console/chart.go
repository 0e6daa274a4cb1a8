package console

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/storage"
)

// A chart is an SVG with one unit for each step across and chartHeight down, which the browser stretches. Its labels
// are outside the SVG, so that they keep their size.
const chartHeight = 100

type chart struct {
	Title, Unit string
	Series      []series
	Steps       []step
	Scale, Axis [3]string
	Empty       bool
}

// series is one quantity in a chart. newChart draws it, by filling in Path and Summary.
type series struct {
	Name, Class, Path, Summary string

	line  bool // It is bars otherwise.
	value func(storage.Activity) float64
}

// step has the tooltip for one step across.
type step struct {
	X   int
	Tip string
}

// quantity is a kind of value: how to write one, and how to sum up a series of them.
type quantity struct {
	format    func(float64) string
	summarize func([]float64) float64

	// roundTops are the values at which a scale may end, if powers of ten do not suit.
	roundTops []float64
}

var (
	counts = quantity{format: func(v float64) string { return humanize.Comma(int64(v)) }, summarize: sum}
	waits  = quantity{
		format:    func(seconds float64) string { return units.Roughly(time.Duration(seconds * float64(time.Second))) },
		summarize: slices.Max[[]float64],
		roundTops: []float64{1, 2, 4, 10, 20, 30, 60, 120, 240, 600, 1200, 1800,
			3600, 7200, 14400, 21600, 43200, 86400, 172800, 345600, 691200},
	}
)

// top returns where a scale ends: the least round value that is high enough, and that can be halved.
func (q quantity) top(highest float64) float64 {
	if at, _ := slices.BinarySearch(q.roundTops, highest); at < len(q.roundTops) {
		return q.roundTops[at]
	}
	power := math.Pow(10, math.Floor(math.Log10(max(highest, 1))))
	return 2 * math.Ceil(max(highest, 1)/power/2) * power
}

func chartsOf(steps []storage.Activity) []chart {
	completed := func(a storage.Activity) float64 { return float64(a.Completed) }
	accepted := func(a storage.Activity) float64 { return float64(a.Accepted) }
	failed := func(a storage.Activity) float64 { return float64(a.Failed) }
	dead := func(a storage.Activity) float64 { return float64(a.Dead) }
	waited := func(a storage.Activity) float64 { return a.OldestWait.Seconds() }
	per := "per " + units.Duration(steps[0].Step).String()
	return []chart{
		newChart("Throughput", per, steps, counts,
			series{Name: "completed", Class: "completed", value: completed},
			series{Name: "accepted", Class: "accepted", value: accepted, line: true}),
		newChart("Failures", per, steps, counts,
			series{Name: "failed attempts", Class: "failed", value: failed},
			series{Name: "dead", Class: "dead", value: dead}),
		newChart("Oldest waiting", "paused queues aside", steps, waits,
			series{Name: "at worst", Class: "waited", value: waited}),
	}
}

func newChart(title, unit string, steps []storage.Activity, q quantity, all ...series) chart {
	values := slicex.Map(all, func(s series) []float64 { return slicex.Map(steps, s.value) })
	highest := slices.Max(slices.Concat(values...))
	top := q.top(highest)
	for i, s := range all {
		all[i].Path, all[i].Summary = pathOf(values[i], top, s.line), q.format(q.summarize(values[i]))
	}
	c := chart{Title: title, Unit: unit, Series: all, Empty: highest == 0}
	c.Scale = [3]string{q.format(top), q.format(top / 2), "0"}
	layout := "15:04"
	if steps[len(steps)-1].Start.Sub(steps[0].Start) > 12*time.Hour {
		layout = "Jan 2 15:04"
	}
	for i, at := range []int{0, len(steps) / 2, len(steps) - 1} {
		c.Axis[i] = steps[at].Start.Format(layout)
	}
	for x, a := range steps {
		parts := slicex.Map(all, func(s series) string { return q.format(s.value(a)) + " " + s.Name })
		c.Steps = append(c.Steps, step{X: x, Tip: a.Start.Format("Jan 2 15:04:05 UTC: ") + strings.Join(parts, ", ")})
	}
	return c
}

func pathOf(values []float64, top float64, line bool) string {
	var path strings.Builder
	for x, value := range values {
		height := value / top * chartHeight
		switch {
		case line && x == 0:
			fmt.Fprintf(&path, "M0.5 %.1f", chartHeight-height)
		case line:
			fmt.Fprintf(&path, "L%d.5 %.1f", x, chartHeight-height)
		case value > 0: // A bar has a least height, so that one among thousands still shows.
			fmt.Fprintf(&path, "M%d.1 %dv%.1fh0.8V%[2]dz", x, chartHeight, -max(height, 1.5))
		}
	}
	return path.String()
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}
