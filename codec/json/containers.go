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

func (p *parser) array(i int, mark uint32) int {
	if p.depth == p.maxDepth {
		return p.tooDeep(i)
	}
	at := p.open(uint32(i) | arrayToken | mark)
	if i = p.skipSpace(i + 1); peek(p.data, i) == ']' {
		return p.close(at, i)
	}
	for ; ; i++ {
		if i = p.value(i, 0); i == failed {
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
	maxScanned   = 24
	repeatedName = "an object has the same name twice"
)

func (p *parser) object(i int, mark uint32) int {
	if p.depth == p.maxDepth {
		return p.tooDeep(i)
	}
	data := p.data
	at := p.open(uint32(i) | objectToken | mark)
	if i = p.skipSpace(i + 1); peek(data, i) == '}' {
		return p.close(at, i)
	}
	var filter uint64
	hashed := false
	for count := 1; ; count, i = count+1, i+1 {
		if peek(data, i) != '"' {
			if i = p.skipSpace(i); peek(data, i) != '"' {
				return p.unexpected(i, "a name in double quotes")
			}
		}
		end, token := skipPlain(data, i+1), uint32(plainToken)
		if peek(data, end) == '"' {
			end++
		} else if end, token = p.restOfString(end); end == failed {
			return failed
		}
		hashed = hashed || token == escapedToken || count > maxScanned
		name := record.Borrow(data[i+1 : end-1])
		bit := nameBit(name)
		if filter&bit != 0 && !hashed && p.tape.findName(data, at+containerWords, uint32(len(p.tape)), name) != 0 {
			return p.fail(i, repeatedName)
		}
		filter |= bit
		p.tape = append(p.tape, uint32(i)|token, uint32(end))

		if i = end; peek(data, i) != ':' {
			if i = p.skipSpace(i); peek(data, i) != ':' {
				return p.unexpected(i, `":"`)
			}
		}
		// Most values are plain strings and whole numbers, for which a call would be half the cost.
		i++
		if c := peek(data, i); c == '"' {
			if token, end = plainToken, skipPlain(data, i+1)+1; peek(data, end-1) != '"' {
				end, token = p.restOfString(end - 1)
			}
			p.tape = append(p.tape, uint32(i)|token|memberMark, uint32(end))
		} else if c >= '1' && c <= '9' {
			if token, end = integerToken, digitsEnd(data, i+1); peek(data, end) != ',' {
				end, token = p.restOfNumber(end)
			}
			p.tape = append(p.tape, uint32(i)|token|memberMark, uint32(end))
		} else {
			end = p.value(i, memberMark)
		}
		if i = end; peek(data, i) == ',' {
			continue
		}
		if i == failed {
			return failed
		}
		if i = p.skipSpace(i); peek(data, i) == '}' {
			end, p.tape[at+filterWord] = p.close(at, i), fold(filter)
			if hashed && !p.hashNames(at, count) {
				return failed
			}
			return end
		}
		if peek(data, i) != ',' {
			return p.unexpected(i, `"," or "}"`)
		}
	}
}

// hashNames gives the object that has just closed its table, and reports whether its names all differ.
func (p *parser) hashNames(object uint32, count int) bool {
	first, limit := p.tape.children(object)
	p.tape = nametable.Append(p.tape, count)
	p.tape[object+3] = uint32(len(p.tape))
	p.doc.Tape = p.tape
	table := p.tape.table(object)
	for at := first; at < limit; at = p.tape.after(at + scalarWords) {
		place := slot(p.doc, table, text(p.doc, at))
		if *place != 0 {
			p.fail(int(p.tape.start(at)), repeatedName)
			return false
		}
		*place = at
	}
	return true
}
