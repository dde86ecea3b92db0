package join

// newest maps the hash of a key to the sequence number of its newest pending original. Every original
// visits it twice, long apart, and where a Go map misses the cache several times a visit, this misses once.
type newest struct {
	slots []keySlot // a power of two of them, at most half in use
	used  int
	// fetched only keeps the compiler from dropping the reads of fetch.
	fetched uint64
}

// A keySlot is empty if its hash is 0.
type keySlot struct{ hash, seq uint64 }

// find returns the index of a hash, or else that of the empty slot where it belongs.
func (n *newest) find(hash uint64) uint64 {
	mask := uint64(len(n.slots) - 1)
	i := hash & mask
	for n.slots[i].hash != hash && n.slots[i].hash != 0 {
		i = (i + 1) & mask
	}
	return i
}

// fetch brings the slots that some changes need into the processor's cache.
func (n *newest) fetch(changes []keyChange) {
	for i := 0; i < len(changes) && n.used > 0; i++ {
		n.fetched += n.slots[changes[i].hash&uint64(len(n.slots)-1)].hash
	}
}

func (n *newest) has(hash uint64) bool { return n.used > 0 && n.slots[n.find(hash)].hash != 0 }

// swap makes seq the newest, and returns the one before it.
func (n *newest) swap(hash, seq uint64) (before uint64, found bool) {
	if 2*n.used >= len(n.slots) {
		old := n.slots
		n.slots = make([]keySlot, max(2*len(old), 16))
		for _, slot := range old {
			if slot.hash != 0 {
				n.slots[n.find(slot.hash)] = slot
			}
		}
	}
	slot := &n.slots[n.find(hash)]
	if before, found = slot.seq, slot.hash != 0; !found {
		n.used++
	}
	slot.hash, slot.seq = hash, seq
	return before, found
}

// forget removes a hash if seq is still its newest, and closes the gap.
func (n *newest) forget(hash, seq uint64) {
	gap, mask := n.find(hash), uint64(len(n.slots)-1)
	if n.slots[gap] != (keySlot{hash, seq}) {
		return
	}
	for i := (gap + 1) & mask; n.slots[i].hash != 0; i = (i + 1) & mask {
		if (i-n.slots[i].hash)&mask >= (i-gap)&mask {
			n.slots[gap], gap = n.slots[i], i
		}
	}
	n.slots[gap] = keySlot{}
	n.used--
}
