# What others own before main.tf is applied, and must have again after it is destroyed.
{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: samples}, data: {mode: slow, rows: "# mine\n- name: a\n"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: adopted, namespace: samples, labels: {team: theirs}}, data: {mode: slow}}
---
{apiVersion: v1, kind: Secret, metadata: {name: theirs, namespace: samples}, data: {password: b3JpZ2luYWw=}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: unwanted, namespace: samples}, data: {mode: slow}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: enforced, namespace: samples}, data: {mode: slow}}
