;; An extension as built against version 1.1.0 of the interface, with the two imports that are new in it.
;; Like the one of 1.0.0, it is never edited.
(component
  (import "jobweir:extension/types@1.1.0" (instance $types
    (type $value' (variant (case "flag" bool) (case "number" s64) (case "text" string)))
    (export "value" (type $value (eq $value')))
    (type $leaf' (record (field "path" (list string)) (field "text" string)))
    (export "leaf" (type (eq $leaf')))
    (type $declaration' (record
      (field "name" string) (field "description" string)
      (field "reads" (list string)) (field "writes" (list string))))
    (export "declaration" (type (eq $declaration')))
    (type $edit' (record (field "field" string) (field "value" (option $value))))
    (export "edit" (type $edit (eq $edit')))
    (type $changes' (record (field "edits" (list $edit)) (field "warnings" (list string))))
    (export "changes" (type (eq $changes')))))
  (alias export $types "value" (type $value))
  (alias export $types "leaf" (type $leaf))
  (alias export $types "declaration" (type $declaration))
  (alias export $types "changes" (type $changes))

  (import "jobweir:extension/cluster@1.1.0" (instance $cluster
    (export "leaf" (type $l (eq $leaf)))
    (export "facts" (func (param "path" (list string)) (result (list $l))))))

  (import "jobweir:extension/site@1.1.0" (instance $site
    (export "leaf" (type $l (eq $leaf)))
    (export "look-up" (func (param "file" string) (param "path" (list string))
      (result (result (list $l) (error string)))))))

  ;; The host's allocations go to the second page, and are never freed.
  (core module $heap
    (memory (export "memory") 2)
    (global $free (mut i32) (i32.const 0x10000))
    (func (export "realloc") (param i32 i32 i32) (param $size i32) (result i32)
      (global.get $free)
      (global.set $free (i32.and (i32.add (global.get $free) (i32.add (local.get $size) (i32.const 7))) (i32.const -8)))))
  (core instance $heap (instantiate $heap))
  (alias core export $heap "memory" (core memory $memory))
  (alias core export $heap "realloc" (core func $realloc))
  (core func $facts (canon lower (func $cluster "facts") (memory $memory) (realloc $realloc)))
  (core func $look-up (canon lower (func $site "look-up") (memory $memory) (realloc $realloc)))

  (core module $guest
    (import "heap" "memory" (memory 2))
    (import "host" "facts" (func $facts (param i32 i32 i32)))
    (import "host" "look-up" (func $look-up (param i32 i32 i32 i32 i32)))
    (data (i32.const 320) "a.json")
    (data (i32.const 0) "text" "GpuNodeGres" "Undeclared" "Facts")
    (data (i32.const 32) "partitions" "gpu" "Nodes" "0" "Gres")
    ;; The path, and the list of reads.
    (data (i32.const 64) "\20\00\00\00\0a\00\00\00\2a\00\00\00\03\00\00\00\2d\00\00\00\05\00\00\00")
    (data (i32.const 88) "\32\00\00\00\01\00\00\00\33\00\00\00\04\00\00\00\19\00\00\00\05\00\00\00")
    ;; The two fields, of which only the first reads the facts.
    (data (i32.const 128) "\00\00\00\00\04\00\00\00\04\00\00\00\0b\00\00\00\00\00\00\00\00\00\00\00")
    (data (i32.const 152) "\68\00\00\00\01\00\00\00\00\00\00\00\00\00\00\00")
    (data (i32.const 168) "\00\00\00\00\04\00\00\00\0f\00\00\00\0a\00\00\00")
    ;; The answer of `fields`. That of `hooks` is all zeros.
    (data (i32.const 224) "\00\00\00\00\80\00\00\00\02\00\00\00")
    (func (export "fields") (result i32) (i32.const 224))
    ;; It loads only if `a.json` has exactly one scalar under that path.
    (func (export "hooks") (result i32)
      (call $look-up (i32.const 320) (i32.const 6) (i32.const 64) (i32.const 5) (i32.const 336))
      (if (i32.or (i32.load8_u (i32.const 336)) (i32.ne (i32.load (i32.const 344)) (i32.const 1))) (then unreachable))
      (i32.const 240))
    ;; The text of the first leaf, if there is one.
    (func (export "derive") (param i32 i32) (result i32)
      (call $facts (i32.const 64) (i32.const 5) (i32.const 256))
      (i32.store (i32.const 272) (i32.ne (i32.load (i32.const 260)) (i32.const 0)))
      (i32.store (i32.const 280) (i32.const 2))
      (i64.store (i32.const 288) (i64.load offset=8 (i32.load (i32.const 256))))
      (i32.const 272))
    (func (export "run") (param i32 i32) (result i32) (unreachable)))
  (core instance $guest (instantiate $guest
    (with "heap" (instance $heap))
    (with "host" (instance (export "facts" (func $facts)) (export "look-up" (func $look-up))))))

  (type $field (record (field "kind" string) (field "declaration" $declaration)))
  (type $hook (record (field "stage" string) (field "declaration" $declaration)))
  (func $fields (result (result (list $field) (error string)))
    (canon lift (core func $guest "fields") (memory $memory)))
  (func $hooks (result (result (list $hook) (error string)))
    (canon lift (core func $guest "hooks") (memory $memory)))
  (func $derive (param "field" string) (result (option $value))
    (canon lift (core func $guest "derive") (memory $memory) (realloc $realloc)))
  (func $run (param "hook" string) (result (result $changes (error string)))
    (canon lift (core func $guest "run") (memory $memory) (realloc $realloc)))
  (instance $derived-job
    (export "field" (type $field)) (export "hook" (type $hook))
    (export "fields" (func $fields)) (export "hooks" (func $hooks))
    (export "derive" (func $derive)) (export "run" (func $run)))
  (export "jobweir:extension/derived-job@1.1.0" (instance $derived-job)))
