int tile();
