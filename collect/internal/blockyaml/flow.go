package blockyaml

import "strings"

// flow reads a map or a list in brackets that holds only scalars, on one line.
func (p *Parser) flow(text string) any {
	isMap, closing := text[0] == '{', "]"
	if isMap {
		closing = "}"
	}
	inner, isClosed := strings.CutSuffix(text[1:], closing)
	if !isClosed || strings.ContainsAny(inner, "[]{}#?") {
		return p.giveUp()
	}
	parts := strings.Split(inner, ",")
	if isMap {
		return p.flowMap(parts)
	}
	items := make([]any, len(parts))
	for i, part := range parts {
		items[i] = p.flowScalar(part)
	}
	return items
}

func (p *Parser) flowMap(parts []string) map[string]any {
	members := p.newMap()
	for _, part := range parts {
		key, value, found := cutKey(strings.TrimLeft(part, " "))
		if _, repeated := members[key]; !found || repeated || strings.Contains(key, ":") {
			p.giveUp()
		}
		members[key] = p.flowScalar(value)
	}
	return members
}

func (p *Parser) flowScalar(text string) any {
	var alone Parser
	text = strings.Trim(text, " ")
	value := alone.scalar(text, 0)
	if alone.gaveUp || text[0] != '"' && strings.Contains(text, ":") {
		return p.giveUp()
	}
	return value
}
