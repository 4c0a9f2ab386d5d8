package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// The measures of the chart, in pixels.
const (
	chartWidth, labelWidth, plotWidth = 1000, 520, 380
	rowHeight, barHeight              = 21, 14
)

const chartStyle = `<style>
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.paper { fill: #fff } .title { font-weight: 600; font-size: 16px } .work { font-weight: 600 }
.label { text-anchor: end }
.met { fill: #2f6fbd } .missed { fill: #c9541a } .listed { fill: #8c959f } .target { stroke: #1f2328; stroke-width: 2 }
@media (prefers-color-scheme: dark) { text { fill: #e6edf3 } .paper { fill: #0d1117 } .target { stroke: #e6edf3 } }
</style>
`

// chart draws each ratio as a bar, with a mark at its target.
func chart(outcomes []Outcome) string {
	var faster, within []Verdict

	for _, o := range outcomes {
		for _, v := range o.Verdicts {
			if v.Unit == times && v.AtMost {
				within = append(within, v)
			} else if v.Unit == times {
				faster = append(faster, v)
			}
		}
	}

	var c canvas

	c.panel("Times as fast: longer is better. The scale is logarithmic, and a mark is a target.", faster)
	c.panel("Times the yardstick's cost: shorter is better.", within)

	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" role="img">`+"\n"+
		"<title>Rowmill beside its peers</title>\n%s"+`<rect class="paper" width="100%%" height="100%%"/>`+"\n%s</svg>\n",
		chartWidth, c.y, chartStyle, &c.body)
}

// canvas is filled from the top down.
type canvas struct {
	body strings.Builder
	y    int
}

func (c *canvas) text(class string, x float64, text string) {
	text = html.EscapeString(strings.ReplaceAll(text, "`", ""))
	fmt.Fprintf(&c.body, `<text class="%s" x="%.0f" y="%d">%s</text>`+"\n", class, x, c.y, text)
}

func (c *canvas) panel(title string, verdicts []Verdict) {
	// Bars start below 1, so that one for a slower side has a length too.
	least, most := 0.5, 1.0
	for _, v := range verdicts {
		least, most = min(least, v.Value/2), max(most, v.Value, v.Target)
	}

	length := func(value float64) float64 { return plotWidth * math.Log(value/least) / math.Log(most/least) }

	c.y += rowHeight
	c.text("title", 12, title)

	for i, v := range verdicts {
		if i == 0 || v.Work != verdicts[i-1].Work {
			c.y += rowHeight + rowHeight/4
			c.text("work", 12, v.Work)
		}

		class, figure := "met", v.figure()
		if v.listed() {
			class = "listed"
		} else if !v.met() {
			class, figure = "missed", figure+", missed"
		}

		c.y += rowHeight
		c.text("label", labelWidth-10, v.Beside)
		c.text("figure", labelWidth+length(max(v.Value, v.Target))+6, figure)

		fmt.Fprintf(&c.body, `<rect class="%s" x="%d" y="%d" width="%.0f" height="%d"/>`+"\n",
			class, labelWidth, c.y-barHeight+2, length(v.Value), barHeight)

		if !v.listed() {
			fmt.Fprintf(&c.body, `<path class="target" d="M%.0f %dv%d"/>`+"\n",
				labelWidth+length(v.Target), c.y-barHeight-1, barHeight+6)
		}
	}

	c.y += rowHeight
}
