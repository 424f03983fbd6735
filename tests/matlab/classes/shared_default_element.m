% octave: a class cannot be defined in a script there
% A store into a new element leaves alone the default element, which its class may keep.
a = Tile;
a(3).x = 7;
assert(isequal([a.x], [0 0 7]))

classdef Tile < matlab.mixin.Heterogeneous
    properties, x = 0, end
    methods (Static, Sealed, Access = protected)
        function tile = getDefaultScalarElement
            persistent kept
            if isempty(kept), kept = Tile; end
            tile = kept;
        end
    end
end
