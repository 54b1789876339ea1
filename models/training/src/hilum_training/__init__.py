"""From labelled chest radiographs to a Hilum model pack."""
