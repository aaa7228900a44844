resource "farrier_priority_class_v1" "important" {
  cluster = "prod"

  metadata {
    name = "important"
  }
  value = 1000
}
