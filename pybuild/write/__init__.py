"""Stage 4: write actions as a manifest, a compile database or a listing."""
