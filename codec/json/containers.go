package json

import (
	"partitioner/internal/nametable"
	"partitioner/record"
)

// open starts a container on the tape and returns its position.
func (p *parser) open(first uint32) uint32 {
	p.depth++
	p.tape = append(p.tape, first, 0, 0, 0, 0)
	return uint32(len(p.tape) - containerWords)
}

// close ends a container whose closing bracket is at i.
func (p *parser) close(at uint32, i int) int {
	p.depth--
	words, limit := p.tape[at:at+containerWords], uint32(len(p.tape))
	words[1], words[2], words[3] = uint32(i+1), limit, limit
	return i + 1
}

func (p *parser) array(i int, mark uint32, within *member) int {
	if p.depth == p.maxDepth {
		return p.tooDeep(i)
	}
	at := p.open(uint32(i) | arrayToken | mark)
	if i = p.skipSpace(i + 1); peek(p.data, i) == ']' {
		return p.close(at, i)
	}
	for ; ; i++ {
		if i = p.value(i, 0, within); i == failed {
			return failed
		}
		if peek(p.data, i) == ',' {
			continue
		}
		if i = p.skipSpace(i); peek(p.data, i) == ']' {
			return p.close(at, i)
		}
		if peek(p.data, i) != ',' {
			return p.unexpected(i, `"," or "]"`)
		}
	}
}

const (
	// maxScanned is how many names are searched one by one. Beyond it, an object gets a hash table.
	maxScanned = 24
	// scansBeforeTable cost about as much as filling the table does.
	scansBeforeTable = 8
	repeatedName     = "an object has the same name twice"
)

func (p *parser) object(i int, mark uint32, within *member) int {
	if p.depth == p.maxDepth {
		return p.tooDeep(i)
	}
	at := p.open(uint32(i) | objectToken | mark)
	if i++; peek(p.data, i) != '"' {
		if end := p.skipSpace(i); peek(p.data, end) == '}' {
			return p.close(at, end)
		}
	}
	start := p.memory.startWithin(within)
	last := start // is nil from the first name that is not learnt
	var sum names // is kept only from then on
	for ; ; i++ {
		reached := beforeName
		if last != nil {
			i, last, reached = p.familiar(i, last)
		}
		if reached == beforeName {
			if i, last = p.name(i, at, last, &sum); i == failed {
				return failed
			}
		}
		if reached != afterValue {
			if within = last; last == nil {
				within = start
			}
			if i = p.value(i, memberMark, within); i == failed {
				return failed
			}
		}
		if peek(p.data, i) == ',' {
			continue
		}
		if i = p.skipSpace(i); peek(p.data, i) == '}' {
			break
		}
		if peek(p.data, i) != ',' {
			return p.unexpected(i, `"," or "}"`)
		}
	}
	if last != nil {
		if sum = last.names; sum.spaced {
			p.tape[0] = 1
		}
	}
	i, p.tape[at+filterWord] = p.close(at, i), fold(sum.filter)
	if sum.needTable() && !p.hashNames(at, sum.count, last) {
		return failed
	}
	return i
}

func (n *names) needTable() bool { return n.escaped || n.count > maxScanned }

// name reads from a comma or brace up to the value, and returns the member that it has learnt, or nil.
func (p *parser) name(from int, object uint32, last *member, sum *names) (int, *member) {
	data, i := p.data, p.skipSpace(from)
	if peek(data, i) != '"' {
		return p.unexpected(i, "a name in double quotes"), nil
	}
	if last != nil {
		if *sum = last.names; sum.spaced {
			p.tape[0] = 1
		}
	}
	end, token := skipPlain(data, i+1), uint32(plainToken)
	if peek(data, end) == '"' {
		end++
	} else if end, token = p.restOfString(end); end == failed {
		return failed, nil
	} else if token == escapedToken {
		sum.escaped, last = true, nil
	}
	name := record.Borrow(data[i+1 : end-1])
	bit := nameBit(name)
	if sum.count++; sum.filter&bit != 0 && !sum.needTable() && p.tape.findName(data, object+containerWords, uint32(len(p.tape)), name) != 0 {
		return p.fail(i, repeatedName), nil
	}
	sum.filter |= bit
	p.tape = append(p.tape, uint32(i)|token, uint32(end))

	colon := p.skipSpace(end)
	if peek(data, colon) != ':' {
		return p.unexpected(colon, `":"`), nil
	}
	if last == nil {
		return colon + 1, nil
	}
	value := p.skipSpace(colon + 1)
	sum.spaced = sum.spaced || value-from > end-i+len(":")
	return value, p.memory.learn(last, data[from:value], i-from, end-from, *sum)
}

// hashNames gives the object that has just closed its table, and reports whether its names all differ.
// If its last member knows that they do, the table stays empty until it is worth filling.
func (p *parser) hashNames(object uint32, count int, last *member) bool {
	p.tape = nametable.Append(p.tape, count)
	p.tape[object+3] = uint32(len(p.tape))
	if last != nil && last.distinct {
		p.tape[object+filterWord] = scansBeforeTable
		return true
	}
	p.doc.Tape, p.tape[object+filterWord] = p.tape, 0
	if repeat := fillTable(p.doc, object); repeat != 0 {
		p.fail(int(p.tape.start(repeat)), repeatedName)
		return false
	}
	if last != nil {
		last.distinct = true
	}
	return true
}
