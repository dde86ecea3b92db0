package format

import "io"

const packSize = 60 << 10

func writePacked(w io.Writer, packer Packer, blocks Blocks) error {
	if _, err := w.Write(packer.Header()); err != nil {
		return err
	}
	return WriteBlocks(w, packer, blocks)
}

// WriteBlocks writes blocks, and no header. It packs those that are not packed yet, small ones together.
func WriteBlocks(w io.Writer, packer Packer, blocks Blocks) error {
	var out []byte
	var loose Block
	packLoose := func() {
		if loose.Rows > 0 {
			out, loose = packer.Pack(out, loose), Block{Data: loose.Data[:0]}
		}
	}
	err := blocks(func(block Block) (err error) {
		if block.Packed {
			packLoose()
			if len(out) == 0 && len(block.Data) >= packSize/2 { // worth a write of its own, which saves a copy
				_, err = w.Write(block.Data)
				return err
			}
			out = append(out, block.Data...)
		} else if loose.Data, loose.Rows = append(loose.Data, block.Data...), loose.Rows+block.Rows; len(loose.Data) >= packSize {
			packLoose()
		}
		if len(out) >= packSize/2 {
			_, err = w.Write(out)
			out = out[:0]
		}
		return err
	})
	if err != nil {
		return err
	}
	packLoose()
	_, err = w.Write(out)
	return err
}
