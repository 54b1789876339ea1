# One pod with the demo studies. It needs no database, broker, archive or secret.
mode: embedded
image:
  repository: registry.example.org/hilum
