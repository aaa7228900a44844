resource "farrier_priority_class" "important" {
  cluster = "prod"

  metadata {
    name = "important"
  }
  value = 1000
}
