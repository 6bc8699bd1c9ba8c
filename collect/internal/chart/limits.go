package chart

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/metrics"
	"slices"
	"text/template/parse"
	"time"
)

const (
	// DefaultTimeout is many times what the largest public charts take.
	DefaultTimeout = 30 * time.Second
	maxOutput      = 64 << 20
	maxMemory      = 256 << 20
)

// addCheckpoints makes a template call us as it starts and ends, and in each turn of a loop, for Helm cannot stop one.
// It moves no line. A template that does not parse is left for Helm to refuse.
func addCheckpoints(text []byte) []byte {
	file, trees := parse.New(""), map[string]*parse.Tree{}
	file.Mode = parse.SkipFuncCheck
	if _, err := file.Parse(string(text), "", "", trees); err != nil {
		return text
	}
	written := map[parse.Pos]int{}
	for name, tree := range trees {
		if size := findLoops(tree.Root, written); name != "" && !parse.IsEmptyTree(tree.Root) {
			written[tree.Root.Pos] = size
		}
	}
	changed, from := []byte("{{fluxauditEnter $}}"), parse.Pos(0)
	for _, at := range slices.Sorted(maps.Keys(written)) {
		changed = fmt.Appendf(append(changed, text[from:at]...), "{{- fluxauditCheck %d}}", written[at])
		from = at
	}
	changed = append(changed, text[from:]...)
	if len(text) > 0 && text[len(text)-1] == '{' {
		return append(changed, " {{- fluxauditLeave}}"...) // The space keeps that brace from joining ours.
	}
	return append(changed, "{{fluxauditLeave}}"...)
}

// findLoops notes where each loop's body starts, with the size of its text. It returns the size of the text outside loops.
func findLoops(list *parse.ListNode, written map[parse.Pos]int) (size int) {
	if list == nil {
		return 0
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
			size += len(node.Text)
		case *parse.IfNode:
			size += min(findLoops(node.List, written), findLoops(node.ElseList, written))
		case *parse.WithNode:
			size += min(findLoops(node.List, written), findLoops(node.ElseList, written))
		case *parse.RangeNode:
			written[node.List.Pos] = findLoops(node.List, written)
			findLoops(node.ElseList, written)
		}
	}
	return size
}

// withinLimits runs work until it ends, its time is up or it holds too much memory. Its context then tells it to stop, and it is not waited for.
func withinLimits(ctx context.Context, timeout time.Duration, work func(context.Context) (*Rendering, error)) (*Rendering, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, &Failure{Cause: TooSlow, Unsure: true})
	defer cancel()
	var rendering *Rendering
	done := make(chan error, 1)
	go func() {
		err := error(&Failure{Cause: Damaged, Detail: "Helm crashed on it", Unsure: true})
		defer func() { _ = recover(); done <- err }()
		rendering, err = work(ctx)
	}()
	// What is live is as of the last collection, which may be long ago, so the start counts garbage too.
	ticker, before := time.NewTicker(20*time.Millisecond), heapSize("/memory/classes/heap/objects:bytes")
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			if err != nil && ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			return rendering, err
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-ticker.C:
			if heapSize("/gc/heap/live:bytes") > before+maxMemory {
				return nil, tooMuchOutput()
			}
		}
	}
}

func tooMuchOutput() *Failure { return &Failure{Cause: TooMuchOutput, Unsure: true} }

// isLimit reports whether trying again would only meet the same limit.
func isLimit(err error) bool {
	failure, isOwn := errors.AsType[*Failure](err)
	return err != nil && (!isOwn || failure.Cause == TooMuchOutput || failure.Cause == TooSlow)
}

func heapSize(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
