// Package decode reduces a Kubernetes object's JSON to the snapshot's form. Live lists and dumps both
// pass through it, and it is the one place that decides what of an object is kept.
package decode

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/internal/helmrelease"
	"github.com/fluxaudit/fluxaudit/collect/internal/jsonstream"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// MaxObjectSize bounds one object's text. etcd stores 1.5 MiB by default, and indentation can multiply that.
const MaxObjectSize = 32 << 20

var errTooManyValues = fmt.Errorf("it has more than the limit of %d values", jsonstream.MaxValues)

// ErrNoObject reports sound JSON that no cluster could have served.
var ErrNoObject = errors.New("no Kubernetes object")

// ErrEmptyList reports a List whose items are null or absent.
var ErrEmptyList = errors.New("an empty list")

// Item is an object, with the facts about it that are needed only while its context is put together.
type Item struct {
	Object          *snapshot.Object
	ResourceVersion uint64
	// Newest is the latest timestamp on the object.
	Newest snapshot.Time
	// Problems describes the parts that could not be read.
	Problems []string

	// Whole is the caller's to set, if it asked a server for more than metadata.
	Whole bool
	// Release is set for a Secret in which Helm stores a release.
	Release *helmrelease.Stored

	// uid is a hash of the UID, or zero.
	uid        uint64
	clusterUID string
	defines    *snapshot.Kind
}

// Decoder decodes one object at a time.
type Decoder struct {
	// KeepsContent, if set, picks the objects whose values will be compared.
	KeepsContent func(*snapshot.Object) bool

	pool *snapshot.Pool
	cursor
	// pairs, ids and spec are filled anew for each object.
	pairs   snapshot.Pairs
	ids     []string
	spec    applierSpec
	content []namedValue
	buffer  []byte
	// recent holds strings by their hash, and spares most an allocation and the pool's lock.
	recent  [512]string
	writers map[snapshot.Writer]*snapshot.Writer
}

// NewDecoder returns a Decoder whose objects share values through the pool.
func NewDecoder(pool *snapshot.Pool) *Decoder {
	return &Decoder{pool: pool, writers: map[snapshot.Writer]*snapshot.Writer{}}
}

// parts holds what can be interpreted only once the kind is known.
type parts struct {
	apiVersion, kind, uid string
	spec, status, items   []byte
	annotations           []byte
	generation            int
}

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Decode reads one object. The items of a typed or metadata-only list take the given type.
// With an error, the item has an Object if at least its kind is known.
func (d *Decoder) Decode(text []byte, listed snapshot.Type) (Item, error) {
	return d.decode(text, listed, "")
}

// DecodeIn reads a manifest, which takes the given namespace if it names none.
func (d *Decoder) DecodeIn(text []byte, namespace string) (Item, error) {
	return d.decode(text, snapshot.Type{}, namespace)
}

func (d *Decoder) decode(text []byte, listed snapshot.Type, namespace string) (Item, error) {
	item := Item{Object: &snapshot.Object{Namespace: namespace}}
	var p parts
	d.cursor, d.content = cursor{text: text}, d.content[:0]
	tooMany := jsonstream.HasTooManyValues(text)
	err := d.eachMember(func(name []byte) (err error) {
		if tooMany && (string(name) == "metadata" || string(name) == "spec" || string(name) == "status") {
			return errTooManyValues // Its kind, which comes first, is known by now.
		}
		switch string(name) {
		case "apiVersion":
			p.apiVersion, err = d.sharedString()
		case "kind":
			p.kind, err = d.sharedString()
		case "metadata":
			err = d.readMetadata(&item, &p)
		case "spec":
			p.spec, err = d.value()
			d.content = append(d.content, namedValue{name, p.spec})
		case "status":
			p.status, err = d.value()
		case "items":
			p.items, err = d.value()
		default:
			var value []byte
			value, err = d.value()
			d.content = append(d.content, namedValue{name, value})
		}
		return err
	})
	object := item.Object
	if p.kind != "" && p.kind != "PartialObjectMetadata" {
		listed = snapshot.TypeOf(p.apiVersion, p.kind)
	}
	switch {
	case err != nil && listed.Kind != "" && listed.Version != "":
		object.Type = d.pool.Type(listed)
		return Item{Object: object}, withoutContent(err)
	case err != nil:
		return Item{}, withoutContent(err)
	case object.Name == "" && bytes.ContainsRune(p.items, '{'):
		return Item{}, errors.New("a List is inside another, or its lines end with a bare CR; save each List as kubectl prints it")
	case object.Name == "" && strings.HasSuffix(p.kind, "List"):
		return Item{}, ErrEmptyList
	case listed.Kind == "" || listed.Version == "":
		return Item{}, fmt.Errorf("it has no apiVersion and kind, so it is %w", ErrNoObject)
	case object.Name == "":
		return Item{}, fmt.Errorf("a %.60s has no metadata.name, so it is %w", listed.Kind, ErrNoObject)
	}
	object.Type = d.pool.Type(listed)
	if err := d.readAnnotations(p.annotations, object); err != nil {
		item.damage("metadata.annotations", err)
	}
	if err := d.readDetail(&item, &p); err != nil {
		return Item{Object: object}, fmt.Errorf("%s: %w", object.Ref(), withoutContent(err))
	}
	if !tooMany {
		d.readContent(&item, &p)
	}
	return item, nil
}

func (item *Item) damage(where string, err error) {
	item.Object.Flags |= snapshot.Damaged
	item.Problems = append(item.Problems, where+": "+withoutContent(err).Error())
}

// withoutContent rewords the JSON library's errors, which quote the values they stumble on.
func withoutContent(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("invalid JSON at byte %d", syntax.ByteOffset)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("%.100s has a value of the wrong type", semantic.JSONPointer)
	}
	return err
}

func (d *Decoder) readMetadata(item *Item, p *parts) error {
	object := item.Object
	return d.eachMember(func(name []byte) (err error) {
		var value []byte
		switch string(name) {
		case "name":
			value, err = d.scalar()
			object.Name = string(value)
		case "namespace":
			object.Namespace, err = d.sharedString()
		case "uid":
			value, err = d.scalar()
			if len(value) > 0 {
				item.uid = maphash.Bytes(recentSeed, value)
			}
			if object.Name == "" || object.Name == "kube-system" || p.kind == snapshot.Kustomization.Kind {
				p.uid = string(value)
			}
		case "resourceVersion":
			value, err = d.scalar()
			item.ResourceVersion, _ = strconv.ParseUint(string(value), 10, 64) // An opaque version orders nothing.
		case "generation":
			p.generation, err = d.integer()
		case "creationTimestamp":
			value, err = d.scalar()
			object.Created, _ = parseTime(value)
			item.Newest = max(item.Newest, object.Created)
		case "deletionTimestamp":
			value, err = d.scalar()
			if len(value) > 0 {
				object.Flags |= snapshot.Deleting
			}
		case "ownerReferences":
			value, err = d.value()
			if bytes.IndexByte(value, '{') >= 0 {
				object.Flags |= snapshot.Owned
			}
		case "labels":
			object.Labels, err = d.readPairs(func(_ string, value []byte) string { return string(value) })
		case "annotations":
			p.annotations, err = d.value()
		case "managedFields":
			err = d.readEntries(item)
		default:
			err = d.skip()
		}
		return err
	})
}

// DefinesKind reports whether the item is a CustomResourceDefinition that was read whole.
func (item Item) DefinesKind() bool { return item.defines != nil }
