package arrowschema

import (
	"errors"
	"fmt"
	"unicode/utf8"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/pqpipe/pqpipe/lib/fault"
)

// Limits on a schema's fields.
const (
	MaxNesting = 100
	MaxFields  = 100_000
)

// Positions of members in the tables of Arrow's Message.fbs and Schema.fbs.
const (
	messageHeaderType, messageHeader             = 1, 2
	schemaFields, schemaMetadata                 = 1, 2
	fieldName, fieldTypeType, fieldType          = 0, 2, 3
	fieldChildren, fieldMetadata                 = 5, 6
	pairKey, pairValue                           = 0, 1
	timestampZone, unionTypeIDs                  = 1, 1
	headerIsSchema, typeIsTimestamp, typeIsUnion = 1, 10, 14
)

// Check walks the flatbuffer of a schema message before arrow-go does. That
// believes every count and follows every offset, so one wrong bit can end the
// process for want of memory or stack, which cannot be recovered from.
func Check(message []byte) (err error) {
	defer fault.Recover(&err, "the Arrow schema is malformed")
	root := flatbuffers.Table{Bytes: message, Pos: flatbuffers.GetUOffsetT(message)}
	if root.GetByteSlot(slot(messageHeaderType), 0) != headerIsSchema {
		return errors.New("the Arrow message is not a schema")
	}
	// A writer may share equal strings, so the parts can add up to more than the whole.
	w := walk{budget: 16 * len(message)}
	schema := member(root, messageHeader)
	w.metadata(schema, schemaMetadata)
	w.fields(schema, schemaFields, 0)
	return nil
}

// walk panics on a fault, as the flatbuffers package does.
type walk struct{ budget, seen int }

func slot(position int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*position) }

func member(table flatbuffers.Table, position int) (inner flatbuffers.Table) {
	table.Union(&inner, flatbuffers.UOffsetT(table.Offset(slot(position))))
	return inner
}

// length charges a string or a vector to the budget, at cost for each element.
func (w *walk) length(table flatbuffers.Table, position, cost int) int {
	offset := flatbuffers.UOffsetT(table.Offset(slot(position)))
	if offset == 0 {
		return 0
	}
	count := table.VectorLen(offset)
	if w.budget -= count * cost; count < 0 || w.budget < 0 {
		panic("it claims more than it holds")
	}
	return count
}

func (w *walk) tables(table flatbuffers.Table, position int, visit func(flatbuffers.Table)) {
	const cost = 64 // which leaves each table at least its 4-byte offset
	for i := range w.length(table, position, cost) {
		start := table.Vector(flatbuffers.UOffsetT(table.Offset(slot(position))))
		visit(flatbuffers.Table{Bytes: table.Bytes, Pos: table.Indirect(start + flatbuffers.UOffsetT(4*i))})
	}
}

func (w *walk) metadata(table flatbuffers.Table, position int) {
	w.tables(table, position, func(pair flatbuffers.Table) {
		w.length(pair, pairKey, 1)
		w.length(pair, pairValue, 1)
	})
}

func (w *walk) fields(table flatbuffers.Table, position, depth int) {
	if depth > MaxNesting {
		panic(fmt.Sprintf("it nests deeper than the limit of %d", MaxNesting))
	}
	w.tables(table, position, func(field flatbuffers.Table) {
		if w.seen++; w.seen > MaxFields {
			panic(fmt.Sprintf("it has more than the limit of %d fields", MaxFields))
		}
		if w.length(field, fieldName, 1) > 0 && !utf8.Valid(field.ByteVector(field.Pos+flatbuffers.UOffsetT(field.Offset(slot(fieldName))))) {
			panic("a field's name is not UTF-8")
		}
		w.metadata(field, fieldMetadata)
		switch field.GetByteSlot(slot(fieldTypeType), 0) {
		case typeIsTimestamp:
			w.length(member(field, fieldType), timestampZone, 1)
		case typeIsUnion:
			w.length(member(field, fieldType), unionTypeIDs, 4)
		}
		w.fields(field, fieldChildren, depth+1)
	})
}

// flatbufferOf strips an IPC message of its length, and of the marker before
// that, which writers older than Arrow 0.15 lack.
func flatbufferOf(message []byte) []byte {
	if len(message) >= 8 && string(message[:4]) == "\xff\xff\xff\xff" {
		message = message[4:]
	}
	if len(message) < 4 {
		return nil
	}
	size := min(int(flatbuffers.GetUint32(message)), len(message)-4)
	return message[4 : 4+size : 4+size]
}
