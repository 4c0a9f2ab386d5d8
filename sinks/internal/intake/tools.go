package intake

import (
	"crypto/sha256"
	"fmt"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trajectory"
)

func loadTools(p dag.Planner, path string) string {
	if path == "" {
		return ""
	}

	text, err := os.ReadFile(path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	}

	if err != nil {
		p.Errorf("tools", "%v", err)

		return ""
	}

	tools, err := message.ReadTools(string(text))
	if err != nil {
		p.Errorf("tools", "cannot use %s: %v", path, err)
	}

	p.DependsOn(fmt.Sprintf("%x", sha256.Sum256(text)))

	return trajectory.ToolsJSON(tools)
}

// CountCalls notes the trained calls of exported samples whose tools have no definition, for [Advise] to warn of.
func CountCalls(dag.Shards, ...trajectory.Sample) {}

func adviseOnTools(dag.Export) {}
