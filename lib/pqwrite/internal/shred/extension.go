package shred

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// withoutExtension gives field the form that it has in a stream: its storage type, with
// the extension named in the metadata.
func withoutExtension(field arrow.Field) arrow.Field {
	extension, ok := field.Type.(arrow.ExtensionType)
	if !ok {
		return field
	}
	others := withoutExtensionKeys(field.Metadata)
	field.Type = extension.StorageType()
	field.Metadata = arrow.NewMetadata(
		append(others.Keys(), ipc.ExtensionTypeKeyName, ipc.ExtensionMetadataKeyName),
		append(others.Values(), extension.ExtensionName(), extension.Serialize()))
	return field
}

func withoutExtensionKeys(metadata arrow.Metadata) arrow.Metadata {
	var keys, values []string
	for i, key := range metadata.Keys() {
		if key != ipc.ExtensionTypeKeyName && key != ipc.ExtensionMetadataKeyName {
			keys, values = append(keys, key), append(values, metadata.Values()[i])
		}
	}
	return arrow.NewMetadata(keys, values)
}

func isExtension(field arrow.Field, name string) bool {
	got, _ := field.Metadata.GetValue(ipc.ExtensionTypeKeyName)
	return got == name
}

// sameLayout reports whether an extension over source is still valid over readAs. Readers
// refuse a whole file for one extension whose storage they do not expect.
func sameLayout(source, readAs arrow.DataType) bool {
	switch source.ID() {
	case arrow.LARGE_STRING, arrow.STRING_VIEW, arrow.LARGE_BINARY, arrow.BINARY_VIEW:
		return true
	}
	return arrow.TypeEqual(source, readAs)
}
